"""What the pages share. These draw; the core decides."""
