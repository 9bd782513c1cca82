"""One HTML file that holds a tree, its scores and its reasons, and nothing from outside."""

import os
from typing import Any

from hornbeam.atomic import replacing
from hornbeam.learners.registry import learner_of
from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.outcomes.rates import Rates
from hornbeam.outcomes.registry import entry_for
from hornbeam.outcomes.survival import Survival
from hornbeam.presentation.registry import wording_of
from hornbeam.report import about
from hornbeam.report.assessment import Assessment, assess
from hornbeam.report.class_view import ClassView
from hornbeam.report.diagram import draw, top_down_leaves
from hornbeam.report.form import form_fields, routing_table
from hornbeam.report.leaf_rules import rule_table
from hornbeam.report.number_view import NumberView
from hornbeam.report.panels import node_panels
from hornbeam.report.ranking import calibration_chart, gains_chart
from hornbeam.report.rate_view import RateView
from hornbeam.report.segments import counted_segments, segment_section
from hornbeam.report.sizes import Sizes
from hornbeam.report.stability import stability_section
from hornbeam.report.summary import summary_of
from hornbeam.report.survival_view import SurvivalView
from hornbeam.report.templating import PACKAGE, environment, hash_of, shared_style, static
from hornbeam.report.view import View
from hornbeam.table.dataset import Extras
from hornbeam.tree.data import TreeData
from hornbeam.version import __version__

VIEWS: dict[type, type[View]] = {
    Classes: ClassView,
    Numbers: NumberView,
    Rates: RateView,
    Survival: SurvivalView,
}


def write_report(
    model: Any,
    X: Any,
    y: Any,
    path: str | os.PathLike[str],
    *,
    sample_weight: Any = None,
    cv: Any = 5,
    groups: Any = None,
    title: str | None = None,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> None:
    """Write a page that explains a fitted estimator or a `Tree`, and scores it on `X` and `y`.

    The page works offline and holds no row of the table. Given the training table, it
    cross-validates the model's settings; given any other, it scores the tree on those rows.

    >>> write_report(model, X, y, "penguins.html")

    Args:
        sample_weight: The rows' weights. With the training table, pass those given to `fit`.
        cv: For the training table: a number of folds, a scikit-learn splitter or index pairs; or
            None to grow no more trees, and show training scores only.
        groups: A label for each row. Rows that share one stay in the same fold.
        title: The heading, by default "Predicting" and the target's name.
        frequency, exposure, event: As for `fit`.
    """
    extras = Extras(frequency, exposure, event)
    write_page(assess(model, X, y, sample_weight, groups, extras, cv=cv), path, title=title)


def write_page(
    test: Assessment, path: str | os.PathLike[str], *, title: str | None = None, source: str = ""
) -> None:
    page = page_bytes(test, title, source)
    with replacing(path) as draft:
        draft.write_bytes(page)


def view_of(test: Assessment) -> View:
    return entry_for(test.tree.outcome, VIEWS)(test)


def page_bytes(test: Assessment, title: str | None, source: str) -> bytes:
    script = static(PACKAGE, "routing.js", "dom.js", "tree.js", "panel.js", "case.js", "page.js")
    template = environment(PACKAGE).get_template("page.html")
    page = template.render(
        _content(test),
        title=title or f"Predicting {wording_of(test.tree).subject}",
        source=source,
        version=__version__,
        style=shared_style(),
        script=script,
        script_hash=hash_of(script),
    )
    # A browser would read a bare carriage return, as in a category in the SQL, as a new line.
    return page.replace("\r", "&#13;").encode(errors="xmlcharrefreplace")


def _content(test: Assessment) -> dict[str, Any]:
    tree, view = test.tree, view_of(test)
    sizes = Sizes(view)
    curve, side_by_side = sizes.curve(), top_down_leaves(view)
    boxes = draw(view, sizes.worth, sizes.nodes_within(side_by_side))
    steps, segments = sizes.steps(curve), counted_segments(test)
    return {
        "tree": tree,
        "view": view,
        "by_ratio": learner_of(tree.settings).by_ratio,
        "summary": summary_of(view),
        "boxes": boxes,
        "side_by_side": side_by_side,
        "drawn": {box.node for box in boxes},
        "segments": segment_section(segments),
        "gains": gains_chart(test, segments),
        "calibration": calibration_chart(view, segments),
        "stability": stability_section(test),
        "rules": rule_table(view),
        **{"key": []} | view.diagram_parts(),
        **{"confusion": None, "residuals": None, "curves": None} | view.page_parts(),
        "importances": _importances(tree),
        "unused": len(tree.schema.columns) - len(tree.used_columns),
        "sizes": steps,
        "curve": curve,
        "panels": node_panels(view, boxes),
        "fields": form_fields(tree, test.data.values),
        "listings": about.listings(tree),
        "settings": about.settings_lines(tree),
        "script_data": {
            "tree": routing_table(view, sizes.opens_at),
            "sizes": steps,
            "topDownLeaves": side_by_side,
        },
    }


def _importances(tree: TreeData) -> list[tuple[str, float]]:
    shares, names = tree.importances(), tree.schema.names
    ranked = [(names[at], float(shares[at])) for at in tree.used_columns]
    ranked.sort(key=lambda each: -each[1])
    return ranked
