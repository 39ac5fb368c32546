"""SQLMorph’s mutations, which make harder variants of a dataset."""
