"""Keep a widget's value in the URL, so that a link or a reload finds the page as it was."""

from collections.abc import Sequence
from typing import Any

import streamlit as st


def in_url(
    name: str, options: Sequence[str] | None = None, usual: str = "", resets: Sequence[str] = ()
) -> dict[str, Any]:
    """Arguments for the widget. A change to it removes the parameters that it `resets`."""
    key, wanted = f"choice:{name}", st.query_params.get(name, usual)
    if options and wanted not in options:
        wanted = usual if usual in options else options[0]
    st.session_state[key] = wanted

    def changed() -> None:
        for each in (name, *resets):
            st.query_params.pop(each, None)
        if value := st.session_state[key]:
            st.query_params[name] = value

    return {"key": key, "on_change": changed}
