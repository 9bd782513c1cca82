"""How a tree was learnt."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from hornbeam.codes import DEFAULT_ALGORITHM, Algorithm, CriterionName

# The engine knows bounds on these criteria's gains. Lookahead and clusters take no others.
HISTOGRAM_CRITERIA = "gini", "entropy", "squared_error"
RATE_CRITERIA = "rate", "survival"  # it knows a bound for these too
BUILT_IN_GUIDE = "auto"
BEYOND_ROUNDING = 4e-11  # of all weight: more than growing forgives a leaf


class Cutoff(Struct, frozen=True, forbid_unknown_fields=True):
    """A class that is predicted where it has at least some chance, and nowhere else."""

    flagged: int  # its position among the classes
    chance: float


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """An estimator's parameters, resolved against its table: fractions are counts here."""

    algorithm: Algorithm = DEFAULT_ALGORITHM
    criterion: CriterionName = "gini"
    thresholds: Literal["midpoint", "observed", "round", "halfway"] = "midpoint"
    search: Literal["greedy", "lookahead"] = "greedy"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    level_penalty: float = 0.0
    max_features: int | None = None
    splitter: Literal["best", "random"] = "best"
    monotonic_cst: tuple[int, ...] | None = None
    seed: int = 0
    prune: Literal["cv", "1se", "holdout", "pessimistic"] | None = None
    prune_by: Literal["error", "impurity"] = "error"
    folds: int | None = None  # how many were used to choose the size
    tuned: bool = False  # a search chose these settings
    ccp_alpha: float = 0.0
    shrinkage: float = 0.0
    confidence: float = 0.25
    min_cases: float = 2.0
    alpha: float = 0.05  # a conditional tree splits where an adjusted p-value is below this
    costs: tuple[tuple[float, ...], ...] | None = None  # [true class][predicted class]
    class_weight: tuple[float, ...] | None = None  # the classes of all targets, end to end
    positive: int | None = None  # the class whose rate is shown, if not simply the rarer of two
    cutoff: Cutoff | None = None  # set after learning, and before costs in every decision
    guide: str | None = None  # BUILT_IN_GUIDE, or the name of the class of a user's model
    guided: bool = False  # the splits follow the guide, which otherwise only judged them
    refined: bool = False  # each split was chosen again, to suit the subtrees under it
    edited: bool = False  # its splits or decisions were changed by hand, so no setting grows it
    recounted: bool = False  # its nodes count other rows than those that chose its questions
    imported: bool = False  # from scikit-learn, so it cuts where cells round to another float32
    guessed_profile: bool = False  # it came without its rows, so their ranges and gaps are unknown
    guessed_statistics: bool = False  # and so are its classes' rows, or its means and spreads
    set_aside: tuple[int, ...] = ()  # columns that the learner would not use
    weighted: bool = False  # sample weights were given
    weight_column: str | None = None  # where the command line found them
    frequency_column: str | None = None  # the column that --frequency named
    group_column: str | None = None  # the column that --group named
    missing_markers: tuple[str, ...] = ()  # the cells that --missing read as gaps
    encoding: str | None = None  # the one that --encoding named

    @property
    def by_weight(self) -> bool:
        """Whether rows count unequally, through sample weights or class weights."""
        return self.weighted or self.class_weight is not None

    @property
    def reworked(self) -> bool:
        """Whether the tree was edited or recounted, so that these settings need not describe it."""
        return self.edited or self.recounted

    @property
    def sized_by(self) -> Literal["error", "impurity"]:
        """The loss in the pruning table. In a tuned tree, `prune_by` is only lookahead's aim."""
        return "error" if self.tuned else self.prune_by

    @property
    def strict(self) -> bool:
        """Whether cuts read `x < threshold` rather than `x <= threshold`."""
        return self.thresholds == "observed"

    def least_weight(self, total: float) -> float:
        """That a leaf needs, where all the rows weigh `total`.

        Growing forgives rounding, so 7 of 100 pass for 0.07, though 0.07 * 100 is over 7. But 45
        of 150 are truly short of 0.30000000000000004, so that limit is raised out of their reach.
        """
        least = self.min_weight_fraction_leaf * total
        is_short = (whole := round(least)) and whole / total < self.min_weight_fraction_leaf
        return max(least, whole + BEYOND_ROUNDING * total) if is_short else least

    def is_default(self, name: str) -> bool:
        return bool(getattr(self, name) == getattr(_DEFAULTS, name))


_DEFAULTS = Settings()


@dataclass(frozen=True)
class PruningRow:
    """One tree of the cost-complexity sequence. Errors are relative to the root's."""

    cp: float  # the least relative price of a split at which this tree is the best
    splits: int  # one fewer than its leaves
    relative_error: float  # on the training rows
    cv_error: float  # on held-out rows
    cv_se: float  # the standard error of `cv_error`
