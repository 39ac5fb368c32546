"""The prompts of the solvers that are one file."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
