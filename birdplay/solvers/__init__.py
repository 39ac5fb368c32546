"""Methods that turn a question into SQL without asking anybody."""
