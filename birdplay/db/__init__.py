"""Run SQL safely on PostgreSQL, load dumps and read catalogues."""
