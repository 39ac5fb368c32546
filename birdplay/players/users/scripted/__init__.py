"""A user that needs no model: it matches wording, and answers from the labels."""
