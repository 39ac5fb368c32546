"""The test cases by which Management phases are judged."""
