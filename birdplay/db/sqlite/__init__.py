"""SQLite behind the same interface as PostgreSQL, for gold that is in its dialect."""
