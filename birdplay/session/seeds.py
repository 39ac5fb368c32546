"""Make one seed out of another, the same on every machine."""

import hashlib


def derived(seed: int, *purpose: object) -> int:
    """It has 31 bits, which every model server takes."""
    digest = hashlib.sha256("/".join(map(str, (seed, *purpose))).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def of_trial(seed: int, trial: int) -> int:
    """The first trial is the run that has no others. Runs with other seeds share no trial."""
    return derived(seed, "trial", trial) if trial else seed


def of_request(seed: int, task: str, position: int = 0) -> int | None:
    """What a model is sent, so that tasks and turns share no luck. The seed 0 sends none."""
    return derived(seed, task, position) if seed else None
