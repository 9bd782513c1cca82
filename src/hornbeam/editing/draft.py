"""The public `edit`, and the `Draft` that it gives."""

import warnings
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.candidates.replay import Replay
from hornbeam.codes import Mark
from hornbeam.editing.counting import as_training, has_same_rows, labelled_rows
from hornbeam.editing.recounting import recounted
from hornbeam.editing.scoring import Score, Scorer
from hornbeam.editing.steps import Change, Stage
from hornbeam.errors import HornbeamError, NotTrainingDataWarning, UnknownCategoryWarning, several
from hornbeam.explanation.candidates import Candidate, check_node, listed_candidates
from hornbeam.explanation.ranking import Ranker
from hornbeam.learners.base import Options
from hornbeam.learners.recipe import Recipe, recipe_of
from hornbeam.model.tree import Tree
from hornbeam.presentation import notebook
from hornbeam.table.dataset import Dataset, Extras
from hornbeam.table.encoding import encode
from hornbeam.tree.builder import Builder
from hornbeam.tree.data import TreeData, single_target
from hornbeam.tree.distributions import with_distributions
from hornbeam.tuning.search import Tuning
from hornbeam.wording import Listing, counted

_KEYWORDS = "sample_weight", *Extras._fields


@dataclass(frozen=True)
class Edit:
    """One step that was taken. `node` is its number in the tree before the step."""

    action: str
    node: int
    text: str
    tree: Tree = field(repr=False)  # that it led to

    def __str__(self) -> str:
        return self.text


class Draft:
    """A tree that is being shaped by hand, with its rows. `edit` makes one.

    Node numbers are always those of the current `tree`, so a step can change them. A step that
    cannot be taken raises `HornbeamError`, and changes nothing.

    >>> draft = edit(model, X, y, test=(X_test, y_test))
    >>> draft.split(0, "age", 65)
    >>> draft.name(2, "Pensioners")
    >>> print(draft.score)
    >>> save(draft.tree, "ours.json")
    """

    def __init__(self, tree: TreeData, data: Dataset, test: Dataset | None = None) -> None:
        """Internal. The rows are encoded under the tree's schema, without class weights."""
        replay = Replay(tree, data)
        if replay.difference or replay.n_held_out:
            earlier, tree = tree, recounted(tree, data, list(range(len(tree.schema.columns))))
            if not has_same_rows(tree.outcome, earlier).all():
                why = replay.difference or "The tree grew on only a part of these rows."
                warnings.warn(
                    f"{why} It is recounted on them.", NotTrainingDataWarning, stacklevel=3
                )
            replay = Replay(tree, replace(data, schema=tree.schema))
        self._n_edits = 0  # that have been tried, whether or not they stand
        self._start, self._ranker = Tree.of(tree), Ranker(replay)
        scored = tree.outcome.aligned((data if test is None else test).present())
        self._scorer = Scorer(scored, is_test=test is not None)
        self._done: list[Edit] = []
        self._undone: list[Edit] = []

    @property
    def tree(self) -> Tree:
        """The tree as it stands. Later steps leave it as it is."""
        return self._done[-1].tree if self._done else self._start

    @property
    def score(self) -> Score:
        """The tree's figures on the test rows, or else on the training rows; `on` says which."""
        return self._score_of(self.tree)

    @property
    def history(self) -> list[Edit]:
        """The steps that led to the tree, first to last."""
        return Listing(self._done)

    def candidates(self, node: int) -> list[Candidate]:
        """The best split of each column at a node, best first."""
        return listed_candidates(self._stage(node).ranker.by_column(node))

    def split(
        self, node: int, column: Any, threshold: Any = None, levels: Any = None, missing: Any = None
    ) -> None:
        """Ask about a column at a node, in place of anything that the node asked.

        With no `threshold` or `levels`, the cut is the column's best.

        Args:
            column: Its name or its position.
            threshold: The highest number, date or ordered level that takes the first branch. In a
                tree of "observed" thresholds, the lowest number that takes the second.
            levels: The categories that take the first branch.
            missing: The branch for gaps, "first" or "second"; by default that which gains most.
                "apart" splits the gaps from all the values.
        """
        stage, at = self._stage(node), self.tree.schema.position(column)
        branches = stage.question(node, at, threshold, levels, missing)
        self._take("split", node, stage.split(node, branches))

    def move(
        self, node: int, threshold: Any = None, levels: Any = None, missing: Any = None
    ) -> None:
        """Change a split's cut, and keep all that is below it. The arguments are as for `split`."""
        stage = self._stage(node)
        branches = stage.moved_question(node, threshold, levels, missing)
        self._take("move", node, stage.move(node, branches))

    def collapse(self, node: int) -> None:
        """Make a split a leaf."""
        self._take("collapse", node, self._stage(node).collapse(node))

    def grow(self, node: int, max_leaf_nodes: int | None = None, *, without: Any = None) -> None:
        """Let the learner finish a branch. The splits that it has already stay.

        Args:
            max_leaf_nodes: The most leaves for the branch, in place of the learner's own limit.
            without: Columns that it may not ask about.
        """
        stage, settings = self._stage(node), self.tree.settings
        barred = [self.tree.schema.position(column) for column in several(without)]
        options = Options(settings.folds or Options.cv, is_size_given=max_leaf_nodes is not None)
        self._take("grow", node, stage.grow(node, max_leaf_nodes, barred, options))

    def name(self, node: int, text: str | None) -> None:
        """Name a node; None takes its name off. A split lends its name to unnamed leaves below."""
        self._take("name", node, self._stage(node).name(node, text))

    def decide(self, node: int, label: Any) -> None:
        """Make a leaf predict this class or number, whatever its rows; None lets it decide."""
        self._take("decide", node, self._stage(node).decide(node, label))

    def undo(self) -> None:
        """Go back to the very tree before the last step."""
        if not self._done:
            raise HornbeamError("There is no step to undo.")
        self._undone.append(self._done.pop())

    def redo(self) -> None:
        """Take again the step that was last undone."""
        if not self._undone:
            raise HornbeamError("There is no step to redo.")
        self._done.append(self._undone.pop())

    def __str__(self) -> str:
        return f"{self.tree}\n{self.score}"

    def __repr__(self) -> str:
        size = counted(self.tree.n_leaves, "leaf", "leaves")
        return f"<Draft of a tree with {size}, after {counted(len(self._done), 'step')}>"

    def _repr_html_(self) -> str:
        """A notebook shows the tree, its score and the steps so far."""
        parts = notebook.picture(self.tree._repr_svg_() or ""), notebook.paragraph([self.score])
        return notebook.output(*parts, notebook.numbered(self._done))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _stage(self, node: int) -> Stage:
        check_node(self.tree, str(node) if isinstance(node, bool) else node)
        if self._ranker.tree is not self.tree:
            self._ranker = self._ranker.for_tree(self.tree)
        return Stage(self._ranker)

    def _score_of(self, tree: TreeData) -> Score:
        return self._scorer.score(tree, self._n_edits)

    def _take(self, action: str, node: int, change: Change) -> None:
        self._done.append(Edit(action, int(node), change[1], Tree.of(change[0])))
        self._undone.clear()
        self._n_edits += action != "name"


def edit(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    test: Any = None,
    *,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Draft:
    """A `Draft` in which to shape a tree by hand. The model is left as it is.

    >>> draft = edit(DecisionTreeClassifier(), X, y)
    >>> print(draft.candidates(0))

    Args:
        model: A `Tree` or a fitted estimator; or an unfitted one, to start at the root.
        X, y: The rows that the nodes count. A tree that grew on others is recounted.
        test: Rows to score each step on: `(X, y)`, or `(X, y, keywords)` with a dict of their own
            `sample_weight`, `frequency`, `exposure` or `event`.
        sample_weight, frequency, exposure, event: As for `fit`.
    """
    extras = Extras(frequency, exposure, event)
    if (recipe := recipe_of(model)) is not None and not hasattr(model, "tree_"):
        data = recipe.encode(X, y, sample_weight, None, extras)
        tree = single_target(root_of(recipe, data), "edit")
    else:
        tree = single_target(model, "edit")
        values = encode(X, tree.schema, None, tree.profile)
        data = labelled_rows(tree, values, X, y, sample_weight, extras)
    scored = None if test is None else rows_to_score(tree, test)
    # Copies, since the caller's arrays may change while the draft lives.
    data, scored = data.take(np.arange(len(data))), scored and scored.take(np.arange(len(scored)))
    return Draft(tree, data, scored)


def root_of(recipe: Recipe, data: Dataset) -> TreeData:
    """A single leaf, with the settings that the recipe would grow it by."""
    settings, options = recipe.resolve(data.census)
    if isinstance(recipe, Tuning):
        settings = structs.replace(settings, prune="cv")
    folds = int(options.cv) if isinstance(options.cv, Integral) else Options.cv
    settings = structs.replace(settings, folds=folds if settings.prune in ("cv", "1se") else None)
    settings = recipe.learner.at_root(data, settings, options)
    builder = Builder(data, structs.replace(settings, edited=True))
    builder.nodes["mark"] = Mark.BY_HAND
    builder.recount(rows := as_training(settings, data))
    tree = builder.freeze(rows.profile()).with_settings(shrinkage=settings.shrinkage)
    return with_distributions(tree, rows)


def rows_to_score(tree: TreeData, test: Any) -> Dataset:
    """The `test` argument of `edit`, encoded."""
    is_sound = isinstance(test, tuple | list) and len(test) in (2, 3)
    parts: list[Any] = [*test, {}] if is_sound else [None] * 3
    X, y, keywords = parts[:3]
    if not (isinstance(keywords, dict) and keywords.keys() <= set(_KEYWORDS)):
        raise HornbeamError(
            f"test is a pair (X, y), or (X, y, keywords) with a dict of {', '.join(_KEYWORDS)}."
        )
    weights, *extras = map(keywords.get, _KEYWORDS)
    values = encode(X, tree.schema, None, tree.profile)
    data = tree.labelled(values, y, weights, Extras(*extras))
    if (is_strange := data.strata < 0).all():
        raise HornbeamError("None of the test rows' labels is one of the tree's classes.")
    if is_strange.any():
        rows = counted(int(is_strange.sum()), "test row")
        message = f"The tree lacks the class of {rows}, which it can only get wrong."
        warnings.warn(message, UnknownCategoryWarning, stacklevel=3)
    return data
