"""The prompts by which a model abbreviates, and words an expanded query."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
