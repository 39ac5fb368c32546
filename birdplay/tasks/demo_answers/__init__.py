"""The demo's written answers, which are kept apart from its tasks so that people can read them."""
