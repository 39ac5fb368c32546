"""The prompts of CHASE-SQL's own stages."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
