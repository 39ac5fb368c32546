"""How a script follows a person’s hint, with no model."""
