"""The Set-up page: import and check datasets, and connect models."""
