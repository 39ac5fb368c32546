"""People's work, in one SQLite file with numbered migrations."""
