import inspect
import io
import json
import re
import subprocess
from xml.etree import ElementTree

import pyarrow as pa
import pytest
import sklearn.tree
from exports.specimens import HOSTILE, deep_tree, specimens
from hypothesis import given, settings
from support import example_table, program

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    HornbeamError,
    export_graphviz,
    export_mermaid,
)
from hornbeam.presentation.terminal import harmless
from hornbeam.tree.conditions import answer, walk

MARKUP = ["&amp;", "\\N", "<b>x</b>", "#35;", "**a**", "_a_", "`a`", "direction TB", "%%{init}%%"]
MARKUP += ["$$x$$", "fa:fa-car"]
LABEL = r'"([^"]*)"'


def dot(text, format):
    done = subprocess.run([program("dot"), f"-T{format}"], input=text.encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def drawn_by_dot(model, **options):
    """The lines of text on each node ("3") and edge ("1->3") of Graphviz's own picture."""
    picture = ElementTree.fromstring(dot(export_graphviz(model, **options), "svg"))
    return {
        group.find("{*}title").text: [
            text.text.replace("\xa0", " ").strip(" ") for text in group.findall("{*}text")
        ]
        for group in picture.iterfind(".//{*}g")
        if group.get("class") in ("node", "edge")
    }


def read_from_mermaid(model, **options):
    """The same from a chart, in which every line must be of a plain and known form."""
    found = {}
    for line in export_mermaid(model, **options).splitlines()[1:]:
        if re.match(r"  (classDef|class|note|style)\b", line):
            continue
        form = rf"  (?:n(\d+) -->\|{LABEL}\| )?n(\d+)[\[(]{LABEL}[\])]"
        parent, words, node, text = re.fullmatch(form, line).groups()
        for key, label in [(node, text), *([(f"{parent}->{node}", words)] if parent else [])]:
            assert not re.search(r"[<>&#*`$]|%%|direction ", re.sub(r"<br>|#\d+;", "", label))
            decoded = (re.sub(r"#(\d+);", lambda m: chr(int(m[1])), x) for x in label.split("<br>"))
            decoded = list(decoded)
            assert not re.search(r"\\n|\$\$|fa:fa-", " ".join(decoded))
            found[key] = [text.replace("\u2060", "") for text in decoded]
    return found


@pytest.fixture(params=[drawn_by_dot, read_from_mermaid], scope="session")
def read(request):
    return request.param


@pytest.fixture(scope="module")
def penguins():
    X, y = example_table("penguins", "species")
    return DecisionTreeClassifier(max_leaf_nodes=3).fit(X[["island", "flipper_length_mm"]], y)


@settings(max_examples=12)
@given(case=specimens())
def test_every_question_answer_and_prediction_is_shown(read, case):
    tree = case[0]
    texts = read(tree)
    assert len(texts) == 2 * tree.n_nodes - 1
    for visit in walk(tree):
        node, lines = visit.node, list(texts[str(visit.node)])
        if node in tree.names:
            assert lines.pop(0) == f"“{harmless(tree.names[node])}”"
        if tree.n_children[node]:
            assert lines[0] == harmless(tree.schema.names[tree.column[node]])
        elif tree.is_classifier:
            by_hand = " (set by hand)" * (node in tree.overruled)
            assert lines[0].removeprefix("y = ") == harmless(tree.prediction[node]) + by_hand
        if node:
            words = " ".join(texts[f"{tree.parent[node]}->{node}"])
            right = harmless(answer(tree, visit.branch, every_route=True))
            assert words.replace("≤", "<=").replace("≥", ">=").replace(" ", "") == right.replace(
                " ", ""
            )


@pytest.mark.parametrize("text", [*HOSTILE[:-4], *MARKUP])
def test_text_stays_text(read, text):
    texts = read(DecisionTreeClassifier().fit(pa.table({text: [text, "~", "~"]}), [text, "~", "~"]))
    assert texts["0"][0] == harmless(text)
    assert harmless(text) in (texts["1"][0], texts["2"][0])
    assert f'"{harmless(text)}"' in (" ".join(texts["0->1"]), " ".join(texts["0->2"]))


def test_splits_at_the_greatest_depth_are_folded(read, penguins):
    texts = read(penguins, max_depth=1)
    assert set(texts) == {"0", "1", "2", "0->1", "0->2"}
    assert texts["1"] == ["2 more leaves", "#1, 215 rows"]
    assert texts["2"] == ["Gentoo", "#2, 129 rows, 95% right"]


@pytest.mark.parametrize("export", [export_graphviz, export_mermaid])
def test_blending_is_mentioned(export, penguins):
    assert "shared among all branches" in export(C45Classifier().fit(*example_table("golf")))
    assert "shared" not in export(penguins)


def test_graphviz_reads_a_very_deep_tree():
    """gc counts nodes and edges. Laying them out would take dot a minute."""
    text = export_graphviz(deep_tree()[0]).encode()
    assert subprocess.check_output([program("gc")], input=text).split()[:2] == [b"3001", b"3000"]


def test_dot_reads_an_answer_longer_than_its_longest_string():
    levels = [f"level number {at}" for at in range(2400)]
    model = DecisionTreeClassifier().fit(pa.table({"x": levels}), [0, 1] * 1200)
    assert dot(export_graphviz(model), "canon").replace(b"\\\n", b"").count(b"level number") == 2400


def test_mermaid_names_its_limits():
    with pytest.warns(UserWarning, match="3,000 edges .* at most 500 and 50,000"):
        assert len(read_from_mermaid(deep_tree()[0])) == 6001


def test_the_keywords_are_scikit_learns(penguins):
    theirs = inspect.signature(sklearn.tree.export_graphviz).parameters
    assert list(inspect.signature(export_graphviz).parameters)[: len(theirs)] == list(theirs)
    texts = drawn_by_dot(
        penguins,
        feature_names=["where", "flipper"],
        class_names=["A", "C", "G"],
        label="root",
        impurity=True,
        node_ids=False,
        proportion=True,
        precision=2,
        special_characters=True,
    )
    assert texts["0"] == ["flipper", "100.0% of rows", "gini 0.64"]
    assert texts["2"] == ["G", "37.5%, 95% right", "0.10"]
    assert texts["0->1"] == ["≤ 206.5, or missing"]


def test_layout_and_colours(penguins):
    options = {"rotate": True, "leaves_parallel": True, "fill_colors": ["red", "lime", "blue"]}
    nodes = json.loads(dot(export_graphviz(penguins, **options), "json0"))["objects"]
    nodes = {node["name"]: node for node in nodes if "pos" in node}
    across = {name: float(node["pos"].split(",")[0]) for name, node in nodes.items()}
    assert across["0"] < across["1"] < across["2"] == across["3"] == across["4"]
    assert nodes["2"]["color"] == "#0000ff"
    assert "#0000ff" not in export_graphviz(penguins, filled=False, **options)


def test_out_file_is_a_path_or_an_open_file(penguins, tmp_path):
    stream = io.StringIO()
    assert export_graphviz(penguins, stream) is None
    assert export_graphviz(penguins, str(tmp_path / "tree.dot")) is None
    assert stream.getvalue() == (tmp_path / "tree.dot").read_text() == export_graphviz(penguins)


@pytest.mark.parametrize("options", [{"max_depth": -1}, {"feature_names": ["a"]}, {"label": "x"}])
def test_bad_options_are_refused(penguins, options):
    with pytest.raises(HornbeamError, match=next(iter(options))):
        export_graphviz(penguins, **options)
