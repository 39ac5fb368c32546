"""Speed targets, each shown as a ratio within one run."""
