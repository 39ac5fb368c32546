"""Make a Streamlit component of one of the scripts in `assets`."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.text import ASSETS


def script(name: str, **options: Any) -> Callable[..., Any]:
    js = (ASSETS / f"{name}.js").read_text(encoding="utf-8")
    return st.components.v2.component(f"birdplay_{name}", js=js, **options)
