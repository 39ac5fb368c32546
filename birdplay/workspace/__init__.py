"""The one entry point to the core, for the pages, the command line and Python programs."""
