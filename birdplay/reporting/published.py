"""BIRD-Interact's published leaderboard, for reference. birdplay measured none of it."""

from typing import NamedTuple

CREDIT = (
    "Normalised rewards on BIRD-Interact-Full with GPT-4o as the user, as published by the "
    "BIRD-Interact authors. They were not measured here, and come from other tasks, prompts and "
    "users than any run of yours."
)


class Entry(NamedTuple):
    model: str
    c_reward: float
    c_dollars: float
    a_reward: float
    a_dollars: float


LEADERBOARD = (
    Entry("GPT-5", 12.58, 0.08, 25.52, 0.24),
    Entry("Claude-Sonnet-4", 18.35, 0.29, 23.28, 0.51),
    Entry("Claude-Sonnet-3.7", 13.87, 0.29, 17.45, 0.60),
    Entry("Gemini-2.5-Pro", 20.92, 0.04, 17.33, 0.22),
    Entry("O3-Mini", 20.27, 0.07, 16.43, 0.06),
    Entry("Deepseek-Chat-V3.1", 15.15, 0.12, 13.47, 0.06),
    Entry("Qwen-3-Coder-480B", 17.75, 0.11, 10.58, 0.07),
)
