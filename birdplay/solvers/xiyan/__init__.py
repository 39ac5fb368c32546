"""XiYan-SQL (Liu and others, 2025)."""
