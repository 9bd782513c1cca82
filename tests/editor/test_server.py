import html
import io
import re
import signal
import socket
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from cli_support import refusal, run, start, write_csv
from editor.serving import PORT, TOKEN, Tab, opened, served
from model_kinds import clocks
from sklearn.metrics import roc_auc_score
from support import EXAMPLES

import hornbeam
from hornbeam import HornbeamError

LOANS, PENGUINS = EXAMPLES / "loans.csv", EXAMPLES / "penguins.csv"
AGES = {"age": range(100), "y": ["n"] * 40 + ["y"] * 60}


@pytest.fixture
def ages(tmp_path):
    return write_csv(tmp_path / "ages.csv", **AGES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def tab(ages, out):
    return opened(ages, out, from_root=True)


def words(answer):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", answer["html"])).split())


def test_it_starts_from_the_automatic_tree_of_four_fifths(out, capsys):
    tab = opened(LOANS, out, target="outcome")
    assert "Holding out 800 rows" in (said := capsys.readouterr().err)
    assert "optimistic" in said and "optimistic" in words(tab.ask("view"))
    tree, score = tab.work.tree, tab.work.score
    assert (tree.rows[0], tree.settings.algorithm, score.rows) == (3200, "auto", 800)
    assert f"Held-out AUC {score.auc:.3f} automatic: {score.auc:.3f}" in words(tab.ask("view"))
    assert not list(out.parent.iterdir())


def test_a_test_file_is_scored_and_nothing_is_held_out(out, tmp_path):
    table = pd.read_csv(LOANS)
    for name, part in {"old.csv": table[:3000], "new.csv": table[3000:]}.items():
        part.to_csv(tmp_path / name, index=False)
    tab = opened(tmp_path / "old.csv", out, target="outcome", test=tmp_path / "new.csv")
    tab.ask("save")
    chances = (tree := hornbeam.load(out)).predict_proba(table[3000:])[:, 0]
    area = roc_auc_score(table["outcome"][3000:] == "bad", chances)
    assert tree.rows[0] == 3000
    assert f"Held-out AUC {area:.3f}" in words(tab.ask("view"))


def test_a_saved_tree_that_saw_the_held_out_rows_is_doubted(ages, out, tmp_path):
    run("fit", ages, "-o", model := tmp_path / "all.json")
    assert "may have learnt from those rows" in words(opened(ages, out, model=model).ask("view"))
    opened(ages, own := tmp_path / "own.json").ask("save")
    assert "may have learnt" not in words(opened(ages, out, model=own).ask("view"))


def test_a_preview_is_what_the_step_then_does(tab):
    step = {"action": "split", "node": 0, "column": 0, "threshold": "29"}
    said, before = words(tab.ask("preview", step=step)), tab.work.tree
    assert before.n_leaves == 1
    tab.ask("step", step=step)
    assert f"≤ 29 {tab.work.tree.rows[1]:.0f} rows 100.0%" in said
    assert f"AUC {tab.work.score.auc:.3f} +" in said


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (PENGUINS, {"target": "species"}),
        (PENGUINS, {"target": "body_mass_g", "weight": "year"}),
        ("events", {"target": "days", "event": "ended"}),
        ("events", {"target": "days", "exposure": "years", "frequency": "copies"}),
        ("clocks", {"target": "y"}),
        *((PENGUINS, {"algorithm": name}) for name in ("c45", "id3", "ctree")),
    ],
    ids=str,
)
def test_every_column_at_every_node_shows_a_cut_that_can_be_tried(table, flags, out, tmp_path):
    rng = np.random.default_rng(0)
    if table == "events":
        size = rng.integers(9, size=200)
        beside = {name: rng.integers(1, 4, 200) for name in ("years", "copies")}
        columns = {"size": size, "days": rng.poisson(size + 1), "ended": size % 3 > 0} | beside
        table = write_csv(tmp_path / "events.csv", **columns)
    elif table == "clocks":
        X, y = clocks()
        pd.concat([X.assign(y=y)] * 3).to_parquet(table := tmp_path / "clocks.parquet")
    elif "algorithm" in flags:
        run("fit", table, "--target", "species", "--algorithm", flags["algorithm"], "-o", out)
        flags = {"model": out}
    tab = opened(table, out, **flags)
    for node in range(min(tab.work.tree.n_nodes, 4)):
        for column in range(len(tab.work.tree.schema.columns)):
            page = tab.ask("view", node=node, column=column)["html"]
            for cut in re.findall(r'id="threshold"[^>]* value="([^"]*)"', page):
                step = {"action": "split", "node": node, "column": column, "threshold": cut}
                answer = tab.ask("preview", step=step)
                assert "html" in answer or "would take" in answer["error"]
    for format in ("svg", "sql", "xlsx", "html"):
        assert len(tab.ask("export", format=format)) > 100


def test_the_exports_follow_the_draft(tab):
    tab.step("split", 0, column=0, threshold="64")
    tab.step("name", 2, text="=Pensioners")
    tab.step("decide", 2, label=0)
    query = tab.ask("export", format="sql").decode()
    found = duckdb.sql(f"WITH data AS (SELECT 70.0 AS age) SELECT * FROM ({query})").fetchall()
    assert found == [(70, "n", 2, "=Pensioners")]
    assert b"=Pensioners" in tab.ask("export", format="svg")
    assert tab.ask("export", format="png").startswith(b"\x89PNG")
    sheet = openpyxl.load_workbook(io.BytesIO(tab.ask("export", format="xlsx"))).active
    assert (sheet["B3"].value, sheet["B3"].data_type) == ("=Pensioners", "s")
    assert b"These rows guided the edits" in tab.ask("export", format="html")
    assert "no format" in tab.ask("export", format="../x")["error"]


def test_strangers_are_refused(tab):
    step = {"revision": 0, "step": {"action": "split", "node": 0, "column": 0}}
    for keywords in [
        {"token": ""},
        {"token": TOKEN[:-1]},
        {"token": "é"},
        {"Host": f"example.test:{PORT}"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]:
        for path in ("step", "view", "export", "save", ""):
            response = tab.post(path, step, **keywords)
            assert (response.status_code, "age" in response.text.split()) == (403, False)
    assert tab.work.history == []
    own = {"Host": f"localhost:{PORT}", "Origin": f"http://localhost:{PORT}"}
    assert "Split node 0" in tab.post("step", step, **own).json["message"]


@pytest.mark.parametrize(
    "step",
    [
        {"action": "erase", "node": 0},
        {"action": "split", "node": -1, "column": 0},
        {"action": "split", "node": 10**30, "column": 0},
        {"action": "split", "node": 0},
        {"action": "split", "node": 0, "column": 7},
        {"action": "split", "node": 0, "column": 0, "levels": [0]},
        {"action": "split", "node": 0, "column": 0, "threshold": ""},
        {"action": "split", "node": 0, "column": 0, "threshold": "nan"},
        {"action": "grow", "node": 0, "leaves": -2},
        {"action": "grow", "node": 0, "without": [9]},
        {"action": "decide", "node": 0, "label": 2},
        {"action": "name", "node": 0, "text": "\ud800"},
        {"action": "name", "node": 0, "path": "elsewhere"},
        None,
    ],
    ids=str,
)
def test_a_senseless_step_is_answered_and_changes_nothing(tab, step):
    response = tab.post("step", {"revision": 0, "step": step})
    assert response.status_code in (200, 400)
    assert response.json["error"]
    assert (tab.work.history, tab.work.revision) == ([], 0)


def test_a_stale_tab_is_told_and_overwrites_nothing(tab, out):
    other = Tab(tab.work)
    tab.step("split", 0, column=0, threshold="64")
    for path in ("step", "undo", "save", "export", "preview"):
        other.revision = 0
        answer = other.ask(path, step={"action": "split", "node": 0, "column": 0}, format="sql")
        assert "another tab" in answer["error"]
        assert "≤ 64" in words(answer)
    assert (len(tab.work.history), out.exists()) == (1, False)
    assert "message" in other.step("name", 1, text="Now up to date")


def test_a_second_editor_of_the_same_model_is_noticed(tab, ages, out):
    second = opened(ages, out, from_root=True)
    tab.step("split", 0, column=0, threshold="64")
    assert "Another editor" in second.step("split", 0, column=0)["error"]
    assert "Another editor" in second.ask("save")["error"]


def test_it_resumes_with_its_undo_and_redo(tab, ages, out):
    tab.step("split", 0, column=0, threshold="64")
    tab.step("grow", 1, leaves=3)
    tab.step("name", 2, text="Old")
    tab.ask("undo")
    again = opened(ages, out, from_root=True)
    assert (again.work.tree, again.work.is_saved) == (tab.work.tree, False)
    again.ask("redo")
    again.ask("save")
    for flags in ({"from_root": True}, {"model": out}):
        last = opened(ages, out, **flags).work
        assert (last.tree.names, len(last.history), last.is_saved) == ({2: "Old"}, 3, True)


def test_unsaved_steps_are_never_thrown_away(tab, ages, out, tmp_path):
    other = write_csv(tmp_path / "other.csv", age=range(100, 200), y=AGES["y"])
    tab.step("split", 0, column=0, threshold="64")
    with pytest.raises(HornbeamError, match="never saved, made with other rows"):
        opened(other, out, from_root=True)
    with pytest.raises(HornbeamError, match="never saved, made with another start"):
        opened(ages, out)
    tab.ask("save")
    assert opened(other, out).work.history == []
    (tmp_path / "model.json.draft").write_text("{")
    with pytest.raises(HornbeamError, match=r"is not a draft.*Delete it"):
        opened(ages, out)


def test_save_asks_before_it_replaces_other_work(tab, ages, out):
    tab.step("name", 0, text="Mine")
    tab.ask("save")
    other = opened(ages, out, max_depth=1)
    assert "press Save again" in other.ask("save")["error"]
    assert hornbeam.load(out).names == {0: "Mine"}
    assert "Saved the tree" in other.ask("save")["message"]
    run("fit", ages, "-o", out)
    assert not other.work.is_saved
    assert "press Save again" in other.ask("save")["error"]


def test_a_step_says_what_it_removed_and_a_move_must_move(tab):
    tab.step("split", 0, column=0, threshold="64")
    tab.step("name", 2, text="Old")
    tab.step("decide", 2, label=0)
    assert "there already" in tab.step("move", 0, column=0, threshold="64")["error"]
    assert 'removed the name "Old" and 1 decision' in tab.step("collapse", 0)["message"]


def test_test_rows_that_are_the_training_rows_are_doubted(ages, out):
    assert "100% are like training rows" in words(opened(ages, out, test=ages).ask("view"))


def test_a_cut_may_be_typed_as_the_file_writes_it(out, tmp_path):
    days = [f"{day}/03/2024" for day in range(10, 30)] * 5
    tab = opened(write_csv(tmp_path / "days.csv", on=days, y=AGES["y"]), out, from_root=True)
    for text in ("15/03/2024", "2024-03-15"):
        assert "on <= 2024-03-15" in tab.step("split", 0, column=0, threshold=text)["message"]


def test_a_step_that_cannot_be_kept_is_not_taken(ages, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    tab = opened(ages, folder / "model.json", from_root=True)
    folder.rmdir()
    assert "Cannot write" in tab.step("split", 0, column=0)["error"]
    assert (tab.work.history, tab.work.next_redo) == ([], "")


def test_bad_flags(ages, out, tmp_path):
    run("fit", ages, "-o", model := tmp_path / "saved.json")
    for flags, message in [
        (["-o", ages], "also an input"),
        (["-o", "-"], "not printed"),
        ([], "--output"),
        (["-o", out, "--model", model, "--from-root"], "not both"),
        (["-o", out, "--model", model, "--max-leaves", 3], "--max-leaves is for a new tree"),
        (["-o", out, "--model", model, "--target", "age"], 'predicts "y", not "age"'),
        (["-o", out, "--test", PENGUINS], "age"),
        (["-o", out, "--port", 70000], "--port"),
    ]:
        assert message in refusal("edit", ages, *flags)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("edit", ages, "-o", out, "--port", port)


def test_the_real_server_is_on_loopback_and_writes_only_its_own_files(ages, out, tmp_path):
    log = tmp_path / "written.log"
    before = (
        f"log = open({str(log)!r}, 'w', buffering=1)\n"
        "sys.dont_write_bytecode = True\n"
        "def watch(event, given):\n"
        "    if event == 'socket.bind' or (event == 'open' and given[2] & 3):\n"
        "        print(given[event != 'open'], file=log)\n"
        "import hornbeam.editor.server\n"
        "sys.addaudithook(watch)"
    )
    with served(ages, "-o", out, before=before) as (server, address):
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
        with urlopen(address) as page:
            assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        with pytest.raises(HTTPError, match="403"):
            urlopen(Request(address, headers={"Host": "example.test"}))
        bodies = [
            *(("export", f'{{"revision": 0, "format": "{x}"}}') for x in ("png", "xlsx", "html")),
            ("save", '{"revision": 0}'),
            ("step", '{"revision": 0, "step": {"action": "collapse", "node": 0}}'),
        ]
        for path, body in bodies:
            urlopen(address.replace("/?", f"/{path}?"), body.encode()).close()
        server.send_signal(signal.SIGINT)
        assert server.wait(10) == 130
        assert "not saved as a model" in (said := server.stderr.read())
        assert "Traceback" not in said
    bound, *written = log.read_text().splitlines()
    assert bound == "('127.0.0.1', 0)"
    assert written and all(each.startswith(str(tmp_path / ".model.json.")) for each in written)
    names = {"ages.csv", "model.json", "model.json.draft", "written.log"}
    assert {each.name for each in tmp_path.iterdir()} == names


def test_the_browser_is_opened_at_the_address(ages, out):
    browser = f"{sys.executable} -c 'import sys; print(\"opened\", sys.argv[1])' %s"
    with start("edit", ages, "-o", out, environment={"BROWSER": browser}) as server:
        try:
            address = server.stdout.readline().strip()
            assert server.stdout.readline().strip() == f"opened {address}"
        finally:
            server.kill()
