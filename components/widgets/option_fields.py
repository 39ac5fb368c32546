"""The widgets that suit the options of an agent or a solver."""

from typing import Any

import streamlit as st


def option_fields(schemas: dict[str, dict[str, Any]], *, uses_model: bool) -> dict[str, Any]:
    """Limits and the models of stages are folded away, and a script has no use for the models."""
    offered = {name: each for name, each in schemas.items() if uses_model or "papers" not in each}
    folded = [name for name, each in offered.items() if each.keys() & {"papers", "unsaid"}]
    values = {name: _field(each) for name, each in offered.items() if name not in folded}
    if folded:
        with st.expander("Stand-ins and limits" if uses_model else "Limits"):
            values |= {name: _field(offered[name]) for name in folded}
    return values


def _field(schema: dict[str, Any]) -> Any:
    label, usual = schema["title"], schema["default"]
    if allowed := schema.get("enum"):
        return st.selectbox(label, allowed, allowed.index(usual), help=schema.get("description"))
    if schema["type"] == "boolean":
        return st.toggle(label, usual)
    if schema["type"] == "string":
        return st.text_input(label, usual)
    number = int if schema["type"] == "integer" else float
    least, most = (number(schema[end]) if end in schema else None for end in ("minimum", "maximum"))
    return st.number_input(label, least, most, number(usual))
