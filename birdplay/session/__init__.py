"""Actions, events, the pure rules of both modes, and the effects of the tools."""
