"""The widget that suits an option of an agent or a solver."""

from typing import Any

import streamlit as st


def option_field(schema: dict[str, Any]) -> Any:
    label, usual = schema["title"], schema["default"]
    if allowed := schema.get("enum"):
        return st.selectbox(label, allowed, allowed.index(usual))
    if schema["type"] == "boolean":
        return st.toggle(label, usual)
    if schema["type"] == "string":
        return st.text_input(label, usual)
    number = int if schema["type"] == "integer" else float
    least, most = (number(schema[end]) if end in schema else None for end in ("minimum", "maximum"))
    return st.number_input(label, least, most, number(usual))
