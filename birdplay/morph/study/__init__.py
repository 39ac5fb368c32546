"""The experiments of SQLMorph that need more than a report on runs."""
