"""The kinds of user, and the brief that a person in that seat is given."""
