"""The prompt by which a model suggests labels."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
