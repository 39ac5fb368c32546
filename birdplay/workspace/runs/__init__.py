"""Stored runs: plan them, play their tasks, and open their attempts."""
