"""The conditional tree's parameters. `growing/conditional.py` has the algorithm."""

from typing import TYPE_CHECKING, Any

from hornbeam.learners.base import Learner, Options
from hornbeam.learners.cart import Cart
from hornbeam.learners.parameters import Parameter, above_zero
from hornbeam.outcomes.base import Outcome
from hornbeam.settings import Settings
from hornbeam.threads import thread_count
from hornbeam.tree.data import TreeData

if TYPE_CHECKING:
    from hornbeam.candidates.replay import Replay
    from hornbeam.candidates.search import Search

_AS_FOR_CART = (
    *("max_depth", "min_samples_split", "min_samples_leaf"),
    *("thresholds", "ordered", "n_jobs"),
)
_ALPHA = Parameter(above_zero("above 0 and at most 1", 1))


class Conditional(Learner):
    name, outcomes, by_tests = "Conditional inference", (Outcome,), True
    defaults = Settings(algorithm="ctree", min_samples_split=20, min_samples_leaf=7)

    def suits(self, outcome: type[Outcome]) -> bool:
        """Its tests take every row to be as informative as any other, whatever its exposure."""
        return outcome.task != "rate"

    def parameters(self, outcome: type[Outcome]) -> dict[str, Parameter]:
        of_cart = Cart().parameters(outcome)
        return {"alpha": _ALPHA} | {name: of_cart[name] for name in _AS_FOR_CART}

    def learn(self, table: Any, settings: Settings, options: Options) -> TreeData:
        from hornbeam.growing.conditional import grow

        return grow(table.present(), settings, thread_count(options.n_jobs))

    def search(self, replay: "Replay") -> "Search":
        from hornbeam.candidates.conditional import ConditionalSearch

        return ConditionalSearch(replay)
