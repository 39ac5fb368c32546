"""Bring a dataset in, all or nothing, and keep the home's copies."""
