"""One automatic fit from start to end. docs/auto.md explains each step."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from hornbeam import progress
from hornbeam.arrays import Floats
from hornbeam.errors import HornbeamError
from hornbeam.guidance import evidence
from hornbeam.guidance.guide import Guide
from hornbeam.guidance.imitation import ModelGuide, fitted_for, is_model
from hornbeam.guidance.lessons import Lessons, labelled_rows, lessons_of
from hornbeam.guidance.rounding import with_round_cuts
from hornbeam.guidance.student import leaning_values, supported, with_real_counts, worth_reading
from hornbeam.learners.base import Options
from hornbeam.learners.sizing import fit_cart
from hornbeam.learners.tables import MemoryTable
from hornbeam.outcomes.base import Outcome
from hornbeam.outcomes.registry import outcome_of
from hornbeam.pruning.shrinkage import shrink
from hornbeam.settings import BUILT_IN_GUIDE, Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.folds import HOLDOUT_PARTS, hold_out_split, shuffled_order
from hornbeam.threads import map_threads, thread_count
from hornbeam.tree.builder import Builder
from hornbeam.tree.data import TreeData

# Beyond these a guide adds little to a small tree, and is slow.
GUIDED_ROWS, GUIDED_CELLS, GUIDED_CLASSES = 50_000, 4_000_000, 32
FEWEST_GUIDED = 8  # rows
FEWEST_GROUPS = 4  # to hold some out
THREADED_CELLS = 50_000
BRANCH_CELLS, BRANCH_FOLDS = 300_000, 5  # a branch of more cells is sized by one hold-out
BRANCH_NOISE, ROUNDED_ROWS = 1.0, 16_000  # assumed of its target; that judge its round cuts
NOISY_LEAF = 0.5  # times the root of the rows: the smallest leaf that is grown where all is noise
IMITATED_WEIGHT, IMITATED_ROWS = 2.0, 1e12  # as in `Lessons`


def fit_auto(data: Dataset, settings: Settings, options: Options) -> TreeData:
    settings = structs.replace(settings, guided=False, set_aside=(), shrinkage=0.0, search="greedy")
    if (plain := outcome_of(settings.criterion).stand_in(data)) is not data:
        return _fit_by_stand_in(plain.present(), data.present(), settings, options)
    settings = _for_weights_of(data, settings)
    if settings.guide not in (None, BUILT_IN_GUIDE):
        if not is_model(model := options.given.get("guide")):
            raise HornbeamError(f"The tree imitates a {settings.guide}, which it does not keep.")
        model = fitted_for(model, data) if options.given.get("refits_guide", True) else model
        return AutoFit(data.present(), settings, options.n_jobs).imitating(model)
    real = data.present()
    data = outcome_of(settings.criterion).tamed(real)
    tree = _fit_telling_columns(data, settings, options)
    if tree.n_leaves == 1:
        return AutoFit(real, tree.settings, options.n_jobs).root()
    if data is real:
        return tree
    counted = with_real_counts(tree, real, tree.settings, 0.0)
    return replace(counted, value=tree.value, settings=tree.settings)


def unguided_settings(data: Dataset, settings: Settings, options: Options) -> Settings:
    """For a tree that starts as a leaf, and is grown by `fit_branch`."""
    outcome, data = outcome_of(settings.criterion), data.present()
    idle, counters = _columns_set_aside(outcome.stand_in(data).present(), settings, options)
    aside = tuple(sorted(idle | counters))
    return structs.replace(_for_weights_of(data, settings), guide=None, set_aside=aside)


def fit_branch(data: Dataset, settings: Settings, is_size_given: bool) -> TreeData:
    """With no time for a guide: CART with round cuts, sized by the user or on held-out rows."""
    own = structs.replace(settings, prune_by="error") if data.targets[0].counting else settings
    data = data if data.targets[0].counting else outcome_of(settings.criterion).tamed(data)
    prune: str | None = "holdout" if data.values.size > BRANCH_CELLS else "cv"
    prune = None if is_size_given else prune
    least = AutoFit(data, own, None).noisy_leaf(BRANCH_NOISE)
    own = structs.replace(
        _for_weights_of(data, own), prune=prune, guide=None, min_samples_leaf=least
    )
    with progress.reported_to(None):
        grown = fit_cart(data, own, Options(BRANCH_FOLDS))
    sample = data.take(np.arange(0, len(data), 1 + len(data) // ROUNDED_ROWS))
    sample = replace(
        sample, weights=sample.row_weights() * grown.weight[0] / sample.row_weights().sum()
    )
    grown = grown.with_settings(min_samples_leaf=settings.min_samples_leaf)
    return with_round_cuts(grown, sample, sample)


def _fit_by_stand_in(
    plain: Dataset, data: Dataset, settings: Settings, options: Options
) -> TreeData:
    """The questions of the tree for plain numbers, whose predictions lean as that tree's do."""
    for_numbers = structs.replace(settings, criterion="squared_error", weighted=plain.is_weighted)
    plain = outcome_of(settings.criterion).tamed(plain)
    tree = _fit_telling_columns(plain, _for_weights_of(plain, for_numbers), options)
    kept = {name: getattr(settings, name) for name in ("criterion", "weighted", "level_penalty")}
    own = structs.replace(tree.settings, **kept)
    counted, shift = with_real_counts(tree, data, own, 0.0), tree.value - tree.mean
    shift -= np.average(shift[tree.leaves], 0, tree.weight[tree.leaves])  # to keep the total
    counted = replace(counted, value=counted.outcome.shifted(shift), settings=own)
    return replace(counted, value=leaning_values(counted, counted, 0.0))


def _for_weights_of(data: Dataset, settings: Settings) -> Settings:
    """Levels are charged in units of weight, and should cost what they would gain by chance."""
    return structs.replace(settings, level_penalty=data.mean_weight)


def _fit_telling_columns(data: Dataset, settings: Settings, options: Options) -> TreeData:
    data.profile()  # which refuses infinity
    if data.groups is not None and len(np.unique(data.groups)) < FEWEST_GROUPS:
        data = replace(data, groups=None)
    idle, counters = _columns_set_aside(data, settings, options)
    tree = _fit_without(idle | counters, data, settings, options.n_jobs)
    if tree.n_leaves == 1 and counters:  # a count that is all there is to go by may be of days
        again = _fit_without(idle, data, settings, options.n_jobs)
        return again if again.n_leaves > 1 else tree
    return tree


def _columns_set_aside(
    data: Dataset, settings: Settings, options: Options
) -> tuple[set[int], set[int]]:
    """Categories that tell no more than chance would, and columns that only count the rows."""
    bound = [at for at, way in enumerate(settings.monotonic_cst or ()) if way]
    kept = {*options.given.get("keep", ()), *bound}
    idle = evidence.idle_categories(data, outcome_of(settings.criterion).truth(data))
    return set(idle) - kept, set(evidence.row_counters(data)) - kept


def _fit_without(aside: set[int], data: Dataset, settings: Settings, jobs: int | None) -> TreeData:
    """The very tree that the table would give if it lacked some columns."""
    if not aside:
        return AutoFit(data, settings, jobs).tree()
    whole, used = settings, [at for at in range(len(data.schema.columns)) if at not in aside]
    if used:
        ways = whole.monotonic_cst and tuple(whole.monotonic_cst[at] for at in used)
        tree = AutoFit(data.select(used), structs.replace(whole, monotonic_cst=ways), jobs).tree()
    else:
        tree = AutoFit(data, settings, jobs).root()
    column = np.array([*used, -1])[tree.column]
    tree = replace(tree, schema=data.schema, column=column, profile=data.profile())
    return tree.with_settings(monotonic_cst=whole.monotonic_cst, set_aside=tuple(sorted(aside)))


@dataclass(frozen=True)
class AutoFit:
    """The ways to a tree for some rows, all of which weigh something."""

    data: Dataset
    settings: Settings
    n_jobs: int | None

    def tree(self) -> TreeData:
        if self.cannot_split:
            return self.root()
        if self.settings.guide is None or (guide := self.guide()) is None:
            return self.unguided()
        with progress.task("Learning from a guide", 3) as advance:
            advance(1)
            guide.strengthen()
            advance(1)
            if not self.has_pattern(guide.held_out, guide.task.data):
                return self.root()
            return self.best_for(lessons_of(guide, self.outcome), guide.noise)

    def root(self) -> TreeData:
        builder = Builder(self.data, self.settings)
        builder.recount(self.data)
        return builder.freeze(self.data.profile())

    def unguided(self) -> TreeData:
        """CART, cut back and shrunk as cross-validation says."""
        data, settings = self.data, structs.replace(self.settings, guide=None)
        if not self._holds_on_other_rows():
            return replace(self, settings=settings).root()
        n_folds = 3 if data.n_rows > GUIDED_ROWS else 5
        options = Options(n_folds, None, not settings.monotonic_cst, {"n_jobs": self.n_jobs})
        grown = fit_cart(data, structs.replace(settings, prune="cv"), options)
        tree = supported(replace(grown, settings=settings), data, data)
        tree = with_round_cuts(worth_reading(tree, data, self.most_leaves).tree, data, data)
        return shrink(with_real_counts(tree, data, settings, 0.0), grown.settings.shrinkage)

    def _holds_on_other_rows(self) -> bool:
        if (split := hold_out_split(self.data, HOLDOUT_PARTS, self.settings.seed)) is None:
            return False
        training, held = map(self.data.take, split)
        trial = self._grow(training, min_samples_leaf=self.noisy_leaf(1.0))
        return self.has_pattern(trial.outputs(held.values), held)

    def _sample(self, most: int) -> Dataset:
        """Some of the rows in random order, each standing only for itself."""
        order = shuffled_order(self.data, self.settings.seed)
        return self.data.with_frequency(None).take(order[:most])

    def imitating(self, model: object) -> TreeData:
        """The built-in forest serves only to say which rows are alike enough to blend."""
        if self.cannot_split:
            return self.root()
        real = self._sample(GUIDED_ROWS)
        outputs = ModelGuide(model, real).outputs
        lessons = labelled_rows(self._guide_of(real), outputs, IMITATED_WEIGHT, self.outcome)
        over_sample = self.data.row_weights().sum() / real.row_weights().sum()
        data = replace(lessons.data, weights=lessons.data.row_weights() * over_sample)
        lessons = replace(lessons, data=data, guide_rows=IMITATED_ROWS)
        return self.best_for(lessons, 0.0, may_ignore_guide=False)

    def best_for(self, lessons: Lessons, noise: float, may_ignore_guide: bool = True) -> TreeData:
        """A tree grown on the lessons; or one grown on the real rows, if it fits them better."""

        def student(guided: bool) -> tuple[float, TreeData]:
            rows, copies = (lessons.data, lessons.copies) if guided else (self.data, 1)
            least, most = round(self.noisy_leaf(noise) * copies), 2 * self.most_leaves
            tree = self.grown(rows, lessons, guided, min_samples_leaf=least, max_leaf_nodes=most)
            found = worth_reading(tree, self.data, self.most_leaves)
            return found.score, found.tree

        ways = [False, True] if may_ignore_guide else [True]
        tree = min(map_threads(student, ways, self.threads), key=lambda each: round(each[0], 9))[1]
        return self.finished(with_round_cuts(tree, self.data, lessons.data), lessons)

    def grown(self, rows: Dataset, lessons: Lessons, guided: bool, **changes: object) -> TreeData:
        """A tree grown on some rows, with enough real ones in each leaf and the lessons' counts."""
        tree = self._grow(rows, **changes)
        tree = replace(tree, settings=structs.replace(self.settings, guided=guided))
        return supported(tree, self.data, lessons.data)

    def finished(self, tree: TreeData, lessons: Lessons) -> TreeData:
        tree = replace(tree, profile=self.data.profile())
        settings = structs.replace(self.settings, guided=tree.settings.guided)
        return with_real_counts(tree, self.data, settings, lessons.guide_rows)

    def guide(self) -> Guide | None:
        """None where a guide would not repay its time. A rare class's rows are all kept."""
        data, n_rows = self.data, self.data.n_rows
        most = min(GUIDED_ROWS, GUIDED_CELLS // len(data.schema.columns))
        sizes = np.bincount(data.strata, data.frequency)
        others = n_rows - sizes.max()
        is_too_long = n_rows > most and not (0 < others <= most / 2)
        if is_too_long or n_rows < FEWEST_GUIDED or len(sizes) > GUIDED_CLASSES:
            return None
        if len(order := shuffled_order(data, self.settings.seed)) < n_rows:
            return None
        data = data.with_frequency(None)
        if n_rows > most:
            is_common = data.strata == sizes.argmax()
            order = order[~is_common[order] | (is_common[order].cumsum() <= most - others)]
            factors = np.where(is_common, sizes.max() / (most - others), 1.0)
            data = replace(data, weights=data.row_weights() * factors)
        with progress.task("Fitting a guide", 0):
            return self._guide_of(data.take(order))

    @cached_property
    def outcome(self) -> type[Outcome]:
        return outcome_of(self.settings.criterion)

    @property
    def cannot_split(self) -> bool:
        is_small = self.data.n_rows < max(2 * self.settings.min_samples_leaf, 4)
        return is_small or bool((self.data.y == self.data.y[0]).all())

    @property
    def most_leaves(self) -> int:
        return self.settings.max_leaf_nodes or self.data.n_rows

    @property
    def threads(self) -> int:
        threads = thread_count(self.n_jobs) if self.data.values.size >= THREADED_CELLS else 0
        return threads if threads > 1 else 0

    def _guide_of(self, rows: Dataset) -> Guide:
        truth, settings = self.outcome.truth(rows), self.settings
        return Guide(rows, truth, settings.seed, self.threads, is_thorough=settings.tuned)

    def has_pattern(self, outputs: Floats, tested: Dataset) -> bool:
        lead = evidence.lead_over_chance(outputs, self.outcome.truth(tested), tested)
        if not evidence.SLIGHT_LEAD < lead < evidence.CLEAR_LEAD:
            return lead >= evidence.CLEAR_LEAD
        data = self._sample(GUIDED_ROWS if self.data.groups is None else self.data.n_rows)
        return evidence.beats_shuffles(data, self.outcome.truth(data), self.settings.seed)

    def noisy_leaf(self, noise: float) -> int:
        by_noise = NOISY_LEAF * noise**2 * math.sqrt(min(self.data.n_rows, GUIDED_ROWS))
        return max(self.settings.min_samples_leaf, int(by_noise))

    def _grow(self, rows: Dataset, **changes: object) -> TreeData:
        settings = structs.replace(self.settings, weighted=rows.is_weighted, **changes)
        with progress.reported_to(None):
            return MemoryTable.of(rows, settings, self.n_jobs).grow(settings)
