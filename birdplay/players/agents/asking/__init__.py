"""Ask the user about the point on which a solver's candidates disagree."""
