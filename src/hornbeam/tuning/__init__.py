"""Choosing a learner, its settings and the tree's size, all on the same folds."""
