"""Exact Shapley values of a tree, in two sweeps over its nodes for each row.

A column on a leaf's path lets through a share `known` of the row if its cell is known, and a share
`cover`, as in training, if it is not. Its Shapley value from that leaf is the leaf's output, times
`known - cover`, times the integral over t from 0 to 1 of the product of the path's other columns'
`cover + t * (known - cover)`. That is a polynomial, so Gauss-Legendre quadrature is exact.
"""

from typing import NamedTuple

from hornbeam.kernels.descent import Routes, branch_for
from hornbeam.kernels.matrix import Matrix, cell
from hornbeam.native.decorators import inlined, kernel
from hornbeam.native.types import Float64s, Float64s2D, Int64s


class Paths(NamedTuple):
    """What does not depend on the row. A node stands for the branch that leads to it."""

    parent: Int64s
    earlier: Int64s  # the last branch above on the same column; the root if there is none
    cover: Float64s  # the product of the shares of this branch and all those earlier ones
    share: Float64s  # of a blended row
    outputs: Float64s2D  # by output and node; 0 at a split
    points: Float64s
    weights: Float64s


class Sweep(NamedTuple):
    """Room for one row. The matrices are by node and point."""

    known: Float64s
    product: Float64s2D  # over all the columns on the path
    credit: Float64s2D  # what a branch adds to its column's value, for each unit of `below`
    below: Float64s2D  # the sum, over the leaves below, of output times product


@inlined
def _sweep_down(matrix: Matrix, routes: Routes, paths: Paths, sweep: Sweep, row: int) -> None:
    for node in range(1, len(paths.parent)):
        parent, earlier = paths.parent[node], paths.earlier[node]
        step = routes.steps[parent]
        branch = branch_for(routes, parent, cell(matrix, row, step.column))
        part = paths.share[node] if branch < 0 else 1.0 * (step.first_child + branch == node)
        sweep.known[node] = sweep.known[earlier] * part
        gain = sweep.known[node] - paths.cover[node]
        earlier_gain = sweep.known[earlier] - paths.cover[earlier]
        for at in range(len(paths.points)):
            now = paths.cover[node] + paths.points[at] * gain
            before = paths.cover[earlier] + paths.points[at] * earlier_gain
            if now > 0:
                sweep.product[node, at] = sweep.product[parent, at] * now / before
                sweep.credit[node, at] = paths.weights[at] * (gain / now - earlier_gain / before)
            else:
                sweep.product[node, at] = sweep.credit[node, at] = 0.0


@inlined
def _sweep_up(routes: Routes, paths: Paths, sweep: Sweep, output: int, found: Float64s) -> None:
    for node in range(len(paths.parent)):
        for at in range(len(paths.points)):
            sweep.below[node, at] = paths.outputs[output, node] * sweep.product[node, at]
    for node in range(len(paths.parent) - 1, 0, -1):
        parent, total = paths.parent[node], 0.0
        for at in range(len(paths.points)):
            total += sweep.below[node, at] * sweep.credit[node, at]
            sweep.below[parent, at] += sweep.below[node, at]
        found[routes.steps[parent].column * len(paths.outputs) + output] += total


@kernel
def add_shapley_values(
    matrix: Matrix,
    routes: Routes,
    paths: Paths,
    sweep: Sweep,
    start: int,
    end: int,
    found: Float64s2D,
) -> None:
    """A row of `found` is by column and then output. The root's `known` and `product` are 1."""
    for row in range(start, end):
        _sweep_down(matrix, routes, paths, sweep, row)
        for output in range(len(paths.outputs)):
            _sweep_up(routes, paths, sweep, output, found[row])
