"""The fewest edits that make a wrong answer pass, each proved by running it."""
