"""Textual Query Augmentation: the same tasks, with names that are harder to read."""
