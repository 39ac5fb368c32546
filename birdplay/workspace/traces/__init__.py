"""Stored traces of pipelines: play, edit and remove them."""
