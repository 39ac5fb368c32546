"""The SQL page: an editor on a private copy of a database."""
