"""Shaping a tree by hand, and counting a tree's nodes again on other rows."""
