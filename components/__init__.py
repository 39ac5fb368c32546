"""What the pages draw, in a folder for each page. These draw; the core decides."""
