"""What a guest, or a visitor without the host link, may do with a workspace."""
