"""DIN-SQL (Pourreza and Rafiei, 2023)."""
