"""Pure functions of two results, and of many scores."""
