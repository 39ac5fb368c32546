"""Tasks, knowledge and datasets, with their readers and the demo dataset."""
