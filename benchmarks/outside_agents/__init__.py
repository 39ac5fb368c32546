"""What it costs to play from outside: one module for each measure."""
