"""The prompts of Alpha-SQL's actions."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
