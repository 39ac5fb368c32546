"""The one client for OpenAI-compatible servers, and what it is set up with."""
