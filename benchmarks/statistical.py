"""Conditional trees beside partykit's, and trees of rates beside rpart's."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.measuring import print_table, seconds, timed, times
from hornbeam import ConditionalTreeClassifier, ConditionalTreeRegressor, RateTree, SurvivalTree

# R is spared the surrogate and competing splits, which we do not look for while growing.
RPART = (
    'rpart(cbind(years, claims) ~ ., table, method="poisson", minsplit=20, minbucket=7, '
    "maxcompete=0, maxsurrogate=0, {})"
)
SCRIPT = """
suppressMessages({{library(partykit); library(rpart)}})
table <- read.csv("{path}", stringsAsFactors=TRUE)
spent <- c()
while (length(spent) < 3 && sum(spent) < 30) spent <- c(spent, system.time(fit <- {call})[[3]])
cat(median(spent), if (inherits(fit, "rpart")) sum(fit$frame$var == "<leaf>") else width(fit))
"""


def in_r(call, table):
    """The median seconds of a fit, without reading the table, and its leaves."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "table.csv", index=False)
        said = subprocess.check_output(["Rscript", "-e", SCRIPT.format(path=path, call=call)])
    return float(said.split()[0]), int(said.split()[1])


def policies(n_rows):
    """Six numeric and four categorical columns, with about one claim in ten years."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 90, n_rows),
            "car_age": rng.poisson(7, n_rows),
            "power": rng.integers(4, 16, n_rows),
            "bonus": rng.integers(50, 150, n_rows),
            "density": rng.lognormal(6, 1.8, n_rows),
            "value": rng.lognormal(9, 0.6, n_rows),
        }
    )
    risk = 0.8 * (X["age"] < 26) + 0.012 * X["bonus"] + 0.08 * np.log(X["density"]) - 4.3
    for name, n_levels in {"fuel": 2, "area": 6, "brand": 11, "region": 22}.items():
        codes = rng.integers(n_levels, size=n_rows)
        X[name] = pd.Categorical.from_codes(codes, [f"{name}{at}" for at in range(n_levels)])
        risk += rng.normal(0, 0.2, n_levels)[codes]
    years = rng.uniform(0.05, 1, n_rows)
    return X, rng.poisson(years * np.exp(risk)), years


def line(name, fit, call, table):
    (ours, model), (theirs, leaves) = timed(fit), in_r(call, table)
    sizes = f"{model.get_n_leaves():,}; {leaves:,}"
    return name, sizes, seconds(ours), seconds(theirs), f"**{times(theirs / ours)}**"


def conditional_rows():
    kinds = {"adult": ConditionalTreeClassifier, "magic": ConditionalTreeClassifier}
    for name, kind in (kinds | {"diamonds": ConditionalTreeRegressor}).items():
        X, y = tables.public(name)
        # partykit refuses more than 30 levels, and sends gaps at random.
        X = X[[x for x in X if X[x].dtype != "category" or X[x].nunique() <= 30]].dropna()
        y = y[X.index]
        table = X.assign(target=y if kind is ConditionalTreeRegressor else "c" + y.astype(str))
        yield line(
            f"{name}, {len(X):,} rows", partial(kind().fit, X, y), "ctree(target ~ ., table)", table
        )


def rate_rows():
    X, claims, years = policies(200_000)
    table = X.assign(years=years, claims=claims)
    for name, ours, theirs in (
        ("Depth 3", {"max_depth": 3}, "cp=0, xval=0, maxdepth=3"),
        ("Depth 8", {"max_depth": 8}, "cp=0, xval=0, maxdepth=8"),
        ("In full", {"max_depth": 30}, "cp=0, xval=0"),
        ("Depth 8, 10 folds", {"max_depth": 8, "prune": "cv"}, "cp=0, xval=10, maxdepth=8"),
    ):
        model = RateTree(min_samples_split=20, min_samples_leaf=7, **ours)
        yield line(name, partial(model.fit, X, claims, years), RPART.format(theirs), table)


def growth_rows():
    for n_rows in (50_000, 200_000, 800_000):
        X, claims, years = policies(n_rows)
        fits = (
            partial(ConditionalTreeClassifier(max_depth=6).fit, X, claims > 0),
            partial(RateTree(max_depth=6).fit, X, claims, years),
            partial(SurvivalTree(max_depth=6).fit, X, years, claims > 0),
        )
        yield f"{n_rows:,}", *(seconds(timed(fit)[0]) for fit in fits)


def main():
    print_table(["Rows, to depth 6", "Conditional", "Rates", "Survival"], growth_rows())
    if not shutil.which("Rscript"):
        print("Install Debian's `r-cran-partykit` and `r-cran-rpart` to compare with R.")
        return
    heads = "Leaves: ours; theirs", "Hornbeam"
    print_table(["Table", *heads, "partykit", "Our speed"], conditional_rows())
    print_table(["200,000 policies", *heads, "rpart", "Our speed"], rate_rows())
