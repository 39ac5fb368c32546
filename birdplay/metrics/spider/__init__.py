"""SQL as Spider's evaluator reads it, and the two things that rest on that reading."""
