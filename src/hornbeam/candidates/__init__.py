"""Working out again, from the training rows, the splits that competed at a tree's nodes."""
