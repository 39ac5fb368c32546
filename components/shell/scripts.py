"""Make a Streamlit component of one of the scripts in `assets`.

Streamlit calls a script again without cleaning up after its last call, or cleans up only after the
next has begun. So each call stops the one before it, and its clean-up stops only its own work.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.text import ASSETS


def script(name: str, **options: Any) -> Callable[..., Any]:
    js = (ASSETS / f"{name}.js").read_text(encoding="utf-8")
    return st.components.v2.component(f"birdplay_{name}", js=js, **options)
