"""The stages from which pipelines are built, and what they share with the search."""
