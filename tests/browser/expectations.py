"""Playwright's `expect`, for pages on which an element is there twice for a moment."""

import time

from playwright import sync_api

_SECONDS = 20
sync_api.expect.set_options(timeout=_SECONDS * 1000)


class expect:
    """Streamlit draws a moved element before it removes the old one. Playwright fails at once on
    two matches, so this tries again. There must still be exactly one in the end.
    """

    def __init__(self, target):
        self._assertions = sync_api.expect(target)

    def __getattr__(self, name):
        def check(*args, **options):
            deadline = time.monotonic() + _SECONDS
            while True:
                try:
                    return getattr(self._assertions, name)(*args, **options)
                except AssertionError as error:
                    if "strict mode violation" not in str(error) or time.monotonic() > deadline:
                        raise
                time.sleep(0.1)

        return check
