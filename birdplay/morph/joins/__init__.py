"""Join Query Expansion: the same queries, with one table more."""
