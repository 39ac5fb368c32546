"""Make a Streamlit component of one of the scripts in `assets`."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.text import ASSETS


def script(name: str, *helpers: str, **options: Any) -> Callable[..., Any]:
    """It defines `main`, and may use all that its `helpers` define."""
    files = (ASSETS / f"{each}.js" for each in (*helpers, name, "component"))
    js = "\n".join(each.read_text(encoding="utf-8") for each in files)
    return st.components.v2.component(f"birdplay_{name}", js=js, **options)
