"""Stored search trees: grow, steer and judge them."""
