"""A link as a QR code, so that nobody has to type it on a phone."""

import segno
import streamlit as st


def qr_code_button(link: str) -> None:
    with st.popover("QR code", icon=":material/qr_code_2:"):
        # A camera needs dark on light, in the dark theme too.
        st.image(segno.make_qr(link).svg_inline(omitsize=True, light="white"), width=460)
