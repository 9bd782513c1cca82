"""C4.5 as a scikit-learn estimator."""

from typing import Any

from hornbeam.estimators.base import TreeClassifier
from hornbeam.learners.registry import LEARNERS


class C45Classifier(TreeClassifier):
    """Quinlan's C4.5, as in Weka's J48: gain ratio, shared gaps and pessimistic pruning.

    A row with a gap enters every branch in part, in training and in prediction. Sample weights
    count as numbers of cases, so scaling them changes the tree. Only weights that add up to 1, as
    boosting gives, are read as shares of the table.

    prune: whether to prune by estimated errors, raising subtrees where that helps. Splits that
        correct no training error are undone either way.
    confidence: above 0 and at most 0.5. The lower it is, the more is pruned.
    min_cases: the weight that at least two branches of every test must have.
    The other parameters mean what they do to `DecisionTreeClassifier`.

    >>> penguins = pandas.read_csv("penguins.csv").drop(columns="year")
    >>> model = C45Classifier().fit(penguins.drop(columns="species"), penguins["species"])
    >>> model.get_n_leaves()
    9
    """

    _learner = LEARNERS["c45"]

    def __init__(
        self,
        *,
        prune: bool = True,
        confidence: float = 0.25,
        min_cases: float = 2,
        max_depth: int | None = None,
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
