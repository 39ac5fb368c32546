"""Fine-tune a model on a dataset, or write the examples for training elsewhere."""
