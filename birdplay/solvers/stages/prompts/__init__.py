"""The prompts of the stages that several pipelines have."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
