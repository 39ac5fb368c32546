"""Internal. Grade many tasks at once."""
