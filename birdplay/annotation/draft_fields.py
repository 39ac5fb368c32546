"""The fields of a draft: where each stands in a task's record, and what people call it."""

PREFIXES = {1: "", 2: "next_"}
"""Of each phase's fields."""
ANSWERS = {phase: f"{prefix}answers" for phase, prefix in PREFIXES.items()}
_OF_A_PHASE = {
    "gold": ("sol_sql",),
    "order": ("conditions", "order"),
    "distinct": ("conditions", "distinct"),
    "decimal": ("conditions", "decimal"),
    "knowledge": ("external_knowledge",),
    "answers": ("written_answers",),
}
PATHS = {
    "clear": ("query",),
    "vague": ("amb_user_query",),
    **_OF_A_PHASE,
    "scoring": ("scoring",),
    "next_request": ("follow_up", "query"),
    "next_type": ("follow_up", "type"),
    **{f"next_{name}": ("follow_up", *path) for name, path in _OF_A_PHASE.items()},
}
_TITLES = {
    "gold": "gold SQL",
    "order": "order condition",
    "distinct": "distinct condition",
    "decimal": "decimal places",
    "knowledge": "knowledge needed",
    "answers": "written answers",
    "checks": "check queries",
}
TITLES = {
    "clear": "the clear request",
    "vague": "the ambiguous request",
    **{name: f"the {title}" for name, title in _TITLES.items()},
    "scoring": "the scoring rule",
    "next_request": "the follow-up",
    "next_type": "the follow-up’s type",
    **{f"next_{name}": f"the follow-up’s {title}" for name, title in _TITLES.items()},
}
"""The fields that are written to the task's record, in plain words."""
DISPUTE_TITLES = {
    "dispute_reason": "the dispute’s reason",
    "dispute_sql": "the corrected SQL",
    "next_dispute_reason": "the reason of the follow-up’s dispute",
    "next_dispute_sql": "the follow-up’s corrected SQL",
}
