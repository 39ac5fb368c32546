"""The well-known mistakes, one to a file. Each is named only once the data has shown it.

A finder gets the answer, and SQL that is right: its repair, or else the gold. What both do is
left out, since it is not why the answer fails.
"""
