"""What a list to choose from calls a run."""

from birdplay.runs.run import Run


def run_name(run: Run) -> str:
    """With some of its id, since Streamlit tells options apart by their names."""
    return f"{run.dataset or run.source}: {run.title} · {run.id[:6]}"
