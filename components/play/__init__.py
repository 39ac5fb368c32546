"""The Play page: the task picker, and a session from either seat."""
