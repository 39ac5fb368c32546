"""The models that a workspace fine-tunes."""
