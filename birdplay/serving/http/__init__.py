"""The HTTP door: a small JSON API, and its description."""
