"""ID3 as a scikit-learn estimator."""

from typing import Any

from hornbeam.estimators.base import TreeClassifier
from hornbeam.learners.registry import LEARNERS


class ID3Classifier(TreeClassifier):
    """Quinlan's ID3: information gain, one branch for each category, and no pruning.

    A gap is one more category. A numeric column of at most ten distinct values counts as
    categories; any other is cut in two. The parameters mean what they do to
    `DecisionTreeClassifier`.

    >>> X = pandas.DataFrame({"no surfacing": [1, 1, 1, 0, 0], "flippers": [1, 1, 0, 1, 1]})
    >>> model = ID3Classifier().fit(X, ["yes", "yes", "no", "no", "no"])
    >>> hornbeam.export_dict(model)
    {'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}
    """

    _learner = LEARNERS["id3"]

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
