"""A page that shows a job as running must learn of its end."""

from streamlit.testing.v1 import AppTest


def page_whose_job_ends_as_it_is_drawn():
    import streamlit as st

    from birdplay.jobs import Jobs
    from components.widgets.live import Watched

    jobs = st.session_state.setdefault("jobs", Jobs())
    watched = Watched.of(jobs, "work")
    if not watched.result:
        watched.start(lambda cancel, progress: cancel.wait() and "Done")
    watched.draw("Working…")
    st.text(watched.result or "Waiting")
    jobs.cancel_all()
    Watched.of(jobs, "work")  # Another part of the page reads the job too.
    watched.watch()


def test_a_job_that_ends_while_its_page_is_drawn_is_shown_as_ended():
    page = AppTest.from_function(page_whose_job_ends_as_it_is_drawn, default_timeout=60).run()
    assert ([each.value for each in page.text], len(page.button)) == (["Done"], 0)
