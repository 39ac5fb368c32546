"""The doors by which outside agents play. They hold only seats, so they can leak no gold."""
