"""Each kind of target in words and in tables of text."""
