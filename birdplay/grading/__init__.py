"""The official and the strict verdict, and the test cases of Management tasks."""
