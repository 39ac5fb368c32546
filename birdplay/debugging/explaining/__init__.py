"""Say in plain words what is wrong with an answer. Every claim comes from running SQL."""
