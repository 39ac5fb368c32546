"""The Mutate page, and its reports on the Dashboard."""
