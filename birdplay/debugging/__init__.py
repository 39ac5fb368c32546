"""Say why a submission failed, and show how it differs from the gold."""
