"""A shared app’s class: its guests, its rules and its board."""
