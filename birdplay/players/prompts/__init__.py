"""The players' prompts."""

from birdplay.llm.prompts import prompts_beside

prompt = prompts_beside(__file__)
