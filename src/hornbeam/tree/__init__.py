"""A tree as data: its questions, routing rows by them, building it, and its file format."""
