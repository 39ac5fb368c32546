"""CHESS (Talaei and others, 2024)."""
