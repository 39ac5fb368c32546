"""Drafts of tasks, their labels, and how far annotators agree on them."""
