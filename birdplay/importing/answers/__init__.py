"""Read the answer files that a class has handed in: whose each is, and for which task."""
