"""Sum up in words what explaining a run has found."""

from typing import Any


def explained_sentence(
    explained: dict[str, Any] | None, attempts: int = 0, unit: str = "task"
) -> str:
    """Of a summary's `explained`. It is blank for a run that has not been explained."""
    if not explained:
        return ""
    done, passes, lucky = explained["tasks"], explained["passes"], explained["lucky"]
    repaired, faulty = explained["conclusions"].get("repaired", 0), explained["gold_at_fault"]
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in explained["kinds"].items())
    share = f"{lucky:,} of {passes:,} pass{'es' * (passes != 1)}"
    parts = {
        f"Only {done:,} of {attempts:,} {unit}s {_was(done)} explained.": done < attempts,
        f"{share} {_was(lucky or passes)} lucky.": passes,
        f"{repaired:,} {'failure has' if repaired == 1 else 'failures have'} a proven repair.": (
            repaired or not passes
        ),
        f"Failures by kind of edit: {kinds}.": kinds,
        f"The gold is at fault in {faulty:,} {unit}{'s' * (faulty != 1)}.": faulty,
    }
    return " ".join(part for part, holds in parts.items() if holds)


def _was(count: int) -> str:
    return "was" if count == 1 else "were"
