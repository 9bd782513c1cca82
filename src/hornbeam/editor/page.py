"""The editor's HTML: the page around it, all that it shows of a draft, and a cut's preview."""

from typing import Any

import numpy as np

from hornbeam.editing.scoring import OPTIMISTIC, Score
from hornbeam.editor.figures import figures
from hornbeam.editor.panel import GROWN_LEAVES, focus_at, panel_of, size_and_rate
from hornbeam.editor.requests import Step
from hornbeam.editor.workspace import Workspace
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.exports.dialects import DIALECTS
from hornbeam.presentation.segments import SegmentColumn, SegmentTable
from hornbeam.report.diagram import draw, top_down_leaves
from hornbeam.report.page import view_of
from hornbeam.report.segments import SegmentSection, segment_section
from hornbeam.report.templating import environment, hash_of, shared_style, static
from hornbeam.report.view import View
from hornbeam.tree.conditions import visit_path, visits_below
from hornbeam.wording import counted

PACKAGE = "hornbeam.editor"
SIDE_BY_SIDE = 7  # leaves, beside the panel
SEGMENT_COLUMNS = "rows", "share", "rate", "lift", "prediction"
ROWS_NAMES = {"test": "Held-out", "training": "Training"}


def frame(work: Workspace) -> tuple[str, str]:
    """The page that the rest goes into, and the hash of its script."""
    script, style = static(PACKAGE, "editor.js"), shared_style() + static(PACKAGE, "editor.css")
    html = _render("frame.html", source=work.setting.source, script=script, style=style)
    return html, hash_of(script)


def content(work: Workspace, node: int, column: int | None) -> dict[str, Any]:
    """For the script: the HTML, and what is selected in it."""
    tree, score, view = work.tree, work.score, view_of(work.assessment())
    node = node if 0 <= node < tree.n_nodes else 0
    worth = tree.rows.copy()
    worth[tree.path(node)] = np.inf  # so that in a large tree, the selected node is drawn open
    side_by_side = min(top_down_leaves(view), SIDE_BY_SIDE)
    boxes = draw(view, worth, np.full(tree.n_nodes, tree.n_leaves <= side_by_side))
    panel = panel_of(view, work.stage(node), node, column)
    html = _render(
        "editor.html",
        work=work,
        tree=tree,
        view=view,
        figures=figures(tree, score, work.score_of(work.previous), work.reference),
        basis=_basis(work, score),
        is_worn=score.on == "training" or bool(score.caveat or work.setting.doubt),
        rows_name=ROWS_NAMES[score.on],
        boxes=boxes,
        drawn={box.node for box in boxes},
        side_by_side=side_by_side,
        segments=_segments(view, score),
        panel=panel,
        grown_leaves=GROWN_LEAVES,
        dialects=DIALECTS,
        **{"key": []} | view.diagram_parts(),
    )
    selected = {"node": node, "column": panel.cut and panel.cut.column}
    return {"html": html, "revision": work.revision, **selected}


def preview(work: Workspace, step: Step) -> dict[str, Any]:
    """What a cut would do, before it is made."""
    tree, view, now = work.tried(step), view_of(work.assessment()), work.score
    focus = focus_at(tree, step.node)
    sides = [
        (view.style.answer(x.branch, max_levels=3), *size_and_rate(view, tree, x.node, focus))
        for x in visits_below(tree, visit_path(tree, step.node)[-1])
        if x.branch
    ]
    figure = figures(tree, work.score_of(tree), now, now)[0]
    html = _render("preview.html", sides=sides, figure=figure, rows_name=ROWS_NAMES[now.on])
    return {"html": html}


def _basis(work: Workspace, score: Score) -> str:
    setting, rows = work.setting, counted(score.rows, "row")
    if score.on == "training":
        return f"No rows could be held out, so the scores are of the training rows. {score.caveat}"
    source = f"the {rows} of {setting.test_source}" if setting.test_source else f"{rows} held out"
    counts = counted(round(work.tree.rows[0]), "training row")
    said = f"Scores are from {source}; the tree counts {counts}. {setting.doubt}"
    return f"{said.strip()} {OPTIMISTIC}"


def _segments(view: View, score: Score) -> SegmentSection | None:
    """Those of the training rows, with the held-out rows' rates beside theirs."""
    tree, focus = view.tree, view.tree.outcome.focus()
    table = SegmentTable(NodeCounts.of(tree), focus)
    columns = [each for each in table.columns() if each.key in SEGMENT_COLUMNS]
    if score.on == "test":
        held = NodeCounts.of_rows(tree, view.test.data).seen.moments(focus)
        rates = [
            view.wording.rate(x) if w else "-" for x, w in zip(held.mean, held.weight, strict=True)
        ]
        beside = 1 + [each.key for each in columns].index("rate")
        columns.insert(beside, SegmentColumn("held", "held out", lambda each: rates[each.node]))
    return segment_section(table, columns)


def _render(name: str, **content: Any) -> str:
    return environment(PACKAGE).get_template(name).render(content)
