"""The Class page, and the class’s task as a guest sees it."""
