"""The Search tree page: start a search, then inspect and steer its tree."""
