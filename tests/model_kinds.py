"""One small tree of each kind that a model file can hold."""

from functools import cache

import numpy as np
import pandas as pd
from support import example_table

from hornbeam import (
    AutoTreeClassifier,
    AutoTreeRegressor,
    C45Classifier,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ID3Classifier,
    RateTree,
    SurvivalTree,
    TunedTreeClassifier,
)


def penguins(target="species"):
    X, y = example_table("penguins", target)
    return X[y.notna()], y.dropna()


def two_targets(*names):
    table = example_table("penguins", "year")[0].dropna()
    return table.drop(columns=list(names)), table[list(names)]


def clocks():
    """Every kind of column, each of which decides the class of a few rows."""
    own = [(np.arange(40) // 4 == at).astype(int) for at in range(9)]
    start = pd.Timestamp("2024-02-28 09:30")
    X = pd.DataFrame(
        {
            "date": (start + pd.to_timedelta(own[0] * 3, "D")).date,
            "datetime": start + pd.to_timedelta(own[1] * 5, "us"),
            "instant": (start + pd.to_timedelta(own[2], "h")).tz_localize("Asia/Tokyo"),
            "time": (start + pd.to_timedelta(own[3], "s")).time,
            "duration": pd.to_timedelta(-own[4], "h"),
            "flag": own[5] > 0,
            "size": pd.Categorical.from_codes(own[6] * 2, ["S", "M", "L"], ordered=True),
            "gappy": np.where(own[7], np.nan, 1e-9),
            "città": np.where(own[8], '東京 "x"', "Köln"),
        }
    )
    return X, np.arange(40) < 36


_KINDS = {
    "classifier": (DecisionTreeClassifier(prune="cv", thresholds="round"), penguins),
    "costs-and-forced": (
        DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=6,
            thresholds="observed",
            costs={("Chinstrap", "Adelie"): 5},
            class_weight="balanced",
            forced_splits={"column": "island"},
        ),
        penguins,
    ),
    "lookahead": (DecisionTreeClassifier(search="lookahead", max_depth=2), lambda: penguins("sex")),
    "regressor": (
        DecisionTreeRegressor(prune="holdout", max_depth=3, shrinkage=5),
        lambda: penguins("body_mass_g"),
    ),
    "medians": (
        DecisionTreeRegressor(
            criterion="absolute_error", max_depth=3, monotonic_cst={"flipper_length_mm": 1}
        ),
        lambda: penguins("body_mass_g"),
    ),
    "unnamed-poisson": (
        DecisionTreeRegressor(criterion="poisson", max_depth=2, splitter="random", max_features=1),
        lambda: (np.arange(40.0).reshape(20, 2), np.arange(20) // 3, np.arange(20) + 1),
    ),
    "two-labels": (DecisionTreeClassifier(max_depth=3), lambda: two_targets("species", "sex")),
    "two-numbers": (
        DecisionTreeRegressor(max_depth=2),
        lambda: two_targets("body_mass_g", "bill_depth_mm"),
    ),
    "every-column-kind": (DecisionTreeClassifier(), clocks),
    "one-leaf": (DecisionTreeClassifier(), lambda: (pd.DataFrame({"x": [1]}), [7])),
    "tuned": (TunedTreeClassifier(max_leaf_nodes=4, cv=2), penguins),
    "id3": (ID3Classifier(max_depth=3), penguins),
    "c45": (C45Classifier(), lambda: [part[:255] for part in penguins("sex")]),
}
FORMAT_1_KINDS = list(_KINDS)
_KINDS |= {
    "automatic": (AutoTreeClassifier(positive="male", max_leaf_nodes=6), lambda: penguins("sex")),
    "automatic-numbers": (AutoTreeRegressor(guide=None), lambda: penguins("body_mass_g")),
    "weighted-numbers": (
        DecisionTreeRegressor(max_depth=2),
        lambda: (*penguins("body_mass_g"), np.arange(342) % 5),
    ),
}
_KINDS |= {
    "conditional": (ConditionalTreeClassifier(), penguins),
    "rates": (RateTree(max_depth=2), lambda: (*penguins("bill_depth_mm"), np.arange(342) % 5 + 1)),
    "survival": (
        SurvivalTree(algorithm="ctree"),
        lambda: (*penguins("body_mass_g"), np.arange(342) % 5 > 0),
    ),
}
_KINDS |= {
    "conditional-numbers": (
        ConditionalTreeRegressor(alpha=0.01, max_depth=2),
        lambda: penguins("body_mass_g"),
    ),
    "survival-cart": (SurvivalTree(max_depth=2), _KINDS["survival"][1]),
}
KINDS = list(_KINDS)


@cache
def fitted(kind):
    """A fitted estimator and its training table."""
    model, make_table = _KINDS[kind]
    X, *rest = make_table()
    return model.fit(X, *rest), pd.DataFrame(X).rename(columns={0: "x0", 1: "x1"})


def training_rows(kind):
    """X, y, and whatever else `fit` had, by keyword."""
    model, make_table = _KINDS[kind]
    X, y, *rest = make_table()
    keyword = {RateTree: "exposure", SurvivalTree: "event"}.get(type(model), "sample_weight")
    return X, y, dict(zip([keyword], rest, strict=False))
