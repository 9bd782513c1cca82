"""The nodes of a binary tree in depth-first order, which is how scikit-learn numbers them."""

from hornbeam.native.decorators import kernel
from hornbeam.native.types import Int64s


@kernel
def depth_first(lefts: Int64s, rights: Int64s, waiting: Int64s, order: Int64s) -> None:
    """A leaf's children are negative. `waiting` has room for a node at each level."""
    waiting[0], n_waiting = 0, 1
    for place in range(len(order)):
        n_waiting -= 1
        order[place] = node = waiting[n_waiting]
        if lefts[node] >= 0:
            waiting[n_waiting], waiting[n_waiting + 1] = rights[node], lefts[node]
            n_waiting += 2
