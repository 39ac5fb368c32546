"""BIRD’s fine-tuned baseline: a T5 that turns a question and a schema into SQL."""
