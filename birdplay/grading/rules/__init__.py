"""The rules that score a task, one to a file, and the table that lists them."""
