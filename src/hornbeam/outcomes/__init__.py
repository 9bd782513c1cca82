"""The kinds of target, and the criteria by which each is split."""
