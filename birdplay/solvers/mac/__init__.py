"""MAC-SQL (Wang and others, 2023)."""
