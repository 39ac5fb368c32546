"""Inject known errors into gold SQL, and see how each metric scores them."""
