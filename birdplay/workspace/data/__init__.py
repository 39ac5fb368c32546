"""Work on a dataset itself: explore it, run SQL on a copy, and mutate it."""
