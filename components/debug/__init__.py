"""The Debug page: the list of attempts, and why one of them failed."""
