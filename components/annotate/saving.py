"""What a page says of the last change: that it is saved or was refused, and how to undo it."""

from markupsafe import Markup

from birdplay.annotation.revision import Revision
from components.annotate.tab_state import TabState
from components.text import html, note, quiet
from components.widgets.autosave_form import block, button, row


def saved_and_undo(saved: str, revision: Revision) -> list[Markup]:
    return [
        html('<div class="bp-quiet bp-saved" role="status"><span>{}</span></div>', saved),
        button("Undo", "undo", key="Z", disabled=revision.undo_to is None),
        button("Redo", "redo", key="Y", disabled=revision.redo_to is None),
    ]


def floating_notices(tab_state: TabState) -> Markup:
    """They float, so that the texts do not move under the mouse."""
    notices = [
        note(text, tone)
        for text, tone in ((tab_state.problem, "fail"), (tab_state.news, ""))
        if text
    ]
    if tab_state.refused:
        typed = tab_state.refused[-1].command[-1] if tab_state.refused[-1].typed else ""
        choices = [
            button("Save mine all the same", "resolve", True, style="primary"),
            button("Drop mine", "resolve", False),
        ]
        said = [
            html("<b>{}</b>", tab_state.refusal),
            quiet(f"You typed: {typed[-300:]}") * bool(typed),
        ]
        notices.append(block([*said, row(choices)], "bp-note fail"))
    return html(
        '<div class="bp-floating {}" id="notice-{}">{}</div>',
        "" if tab_state.problem or tab_state.refused else "passing",
        len(tab_state.handled) * (not tab_state.refused),
        block(notices),
    )
