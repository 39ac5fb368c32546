"""The kinds of agent, one a file."""
