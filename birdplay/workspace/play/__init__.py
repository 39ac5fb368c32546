"""Stored sessions: seat their players, act in them and fork them."""
