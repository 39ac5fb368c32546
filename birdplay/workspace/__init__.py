"""Internal but for what `birdplay` exports. The door for pages, the CLI and notebooks."""
