"""Let an outside agent play the tasks of a run, one episode for each task and trial."""
