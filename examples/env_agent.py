"""A scripted agent that plays one task of the demo through `birdplay.Env`.

Run it with `python examples/env_agent.py`. To make it your own, replace `policy` with a call to
your model, which gets the observations so far and gives the next action.
"""

import birdplay

BUSY_HOURS = "SELECT channel, count(*) FROM orders WHERE ordered_at::time < '09:00' GROUP BY 1"
SCRIPT = [
    {"tool": "get_schema"},
    {"tool": "ask_user", "args": {"question": "When are the busy hours?"}},
    {"tool": "submit_sql", "args": {"sql": BUSY_HOURS}},
    {"tool": "give_up"},
]


def policy(observations: list[str]) -> dict[str, object]:
    """An action is a dictionary, or the same as JSON text."""
    return SCRIPT[len(observations) - 1]


with birdplay.Env("demo", name="Scripted example") as env:
    observation, info = env.reset(seed=0, options={"task": "cafe_3"})
    observations, earned, done = [observation], 0.0, False
    while not done:
        observation, reward, terminated, truncated, info = env.step(policy(observations))
        observations.append(observation)
        earned, done = earned + reward, terminated or truncated
    print(f"{info['task']} earned {earned:g}. The Dashboard shows it as the run {env.run_id}.")
