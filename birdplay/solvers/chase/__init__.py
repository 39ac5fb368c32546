"""CHASE-SQL (Pourreza and others, 2024)."""
