"""How often the scripted user routes a question as its label says. The labels are a model's."""
