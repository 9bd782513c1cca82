"""The algorithms as records, and `learn`, which takes a table and settings to a finished tree."""
