"""Score a stored run again, against other golds or a revised dataset."""
