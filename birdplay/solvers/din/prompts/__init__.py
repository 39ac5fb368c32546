"""The prompts of DIN-SQL's stages. Their examples are about a database that no dataset has."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
