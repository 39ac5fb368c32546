"""`python -m birdplay` is the `birdplay` command."""

from birdplay.cli import main

main()
