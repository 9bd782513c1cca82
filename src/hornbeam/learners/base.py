"""What an algorithm has to provide. Each is a subclass of `Learner`.

Showing a saved tree needs its learner's name, so a learner imports its kernels only as it runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from hornbeam.learners.parameters import POSITIVE, Parameter
from hornbeam.outcomes.base import Outcome
from hornbeam.settings import Settings
from hornbeam.table.dataset import Census, Dataset
from hornbeam.tree.data import TreeData

if TYPE_CHECKING:
    from hornbeam.candidates.replay import Replay
    from hornbeam.candidates.search import Search
    from hornbeam.growing.forced import ForcedSplit
    from hornbeam.learners.tables import Table


@dataclass(frozen=True)
class Options:
    """What a fit needs besides the settings that its tree keeps."""

    cv: Any = 10
    forced: "ForcedSplit | None" = None
    choose_shrinkage: bool = False
    given: Mapping[str, Any] = field(default_factory=dict)  # all the parameters, as they came
    is_size_given: bool = False  # a user asked for this many leaves in a branch of a draft

    @property
    def n_jobs(self) -> int | None:
        return self.given.get("n_jobs")


class Learner(ABC):
    name: ClassVar[str]  # as people write it
    defaults: ClassVar[Settings]
    outcomes: ClassVar[tuple[type[Outcome], ...]]  # that it can learn, with their subclasses
    several_targets: ClassVar[bool] = False
    on_clusters: ClassVar[bool] = False
    is_mostly_serial: ClassVar[bool] = False  # so that folds are quicker side by side
    multiway: ClassVar[bool] = False  # each category has a branch of its own
    by_ratio: ClassVar[bool] = False  # splits compete by gain ratio, and not by gain
    by_tests: ClassVar[bool] = False  # columns compete by their p-values

    @abstractmethod
    def parameters(self, outcome: type[Outcome]) -> dict[str, Parameter]:
        """Those that users can give. One that has the name of a setting becomes that setting."""

    def suits(self, outcome: type[Outcome]) -> bool:
        return issubclass(outcome, self.outcomes)

    def all_parameters(self, outcome: type[Outcome]) -> dict[str, Parameter]:
        """With those that a recipe looks after for every learner."""
        shown = {"positive": POSITIVE} if "positive" in outcome.parameters else {}
        return self.parameters(outcome) | shown

    def needs_source(self, given: Mapping[str, Any]) -> bool:
        """Whether, with these parameters, it needs the table as the user gave it too."""
        return False

    def prepare(self, data: Dataset, given: Mapping[str, Any]) -> Dataset:
        """A newly encoded table as this learner reads it."""
        return data

    def resolve(
        self, settings: Settings, given: Mapping[str, Any], census: Census
    ) -> tuple[Settings, Options]:
        """Complete the settings from the parameters that are not simply one of them."""
        return settings, Options(given=given)

    @abstractmethod
    def learn(self, table: "Dataset | Table", settings: Settings, options: Options) -> TreeData:
        """Grow and prune. The table is a `Dataset` unless the learner runs on clusters."""

    def at_root(self, data: Dataset, settings: Settings, options: Options) -> Settings:
        """The settings of a draft that starts as one leaf."""
        return settings

    def learn_branch(self, data: Dataset, settings: Settings, options: Options) -> TreeData:
        """Like `learn`, for the rows at one leaf of a draft, while its user waits."""
        return self.learn(data, settings, options)

    @abstractmethod
    def search(self, replay: "Replay") -> "Search":
        """The candidates at a finished tree's nodes."""

    def takes(self, tree: TreeData, parameter: str) -> bool:
        """Whether a tree like this one could have been given that parameter."""
        return parameter in self.parameters(type(tree.outcome))
