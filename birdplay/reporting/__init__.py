"""Sum runs up for the Dashboard and for reports."""
