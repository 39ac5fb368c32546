"""Many tasks at once: grade, check or play them, and read and write their results."""
