"""A pytest plugin that puts our two classes in the place of scikit-learn's, for its own tests."""

import sklearn.tree

import hornbeam.sklearn

for name in hornbeam.sklearn.__all__:
    setattr(sklearn.tree, name, getattr(hornbeam.sklearn, name))
