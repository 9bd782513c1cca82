"""The docs' examples run, page by page, beside a copy of examples/, and print what is shown."""

import re
import shlex
import shutil

import matplotlib.pyplot as plt
import pytest
from cli_support import run
from support import EXAMPLES, ROOT, data_path

import hornbeam

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PUBLIC_TABLES = "lending-club.csv.gz", "housing-satisfaction.csv", "motor-claims.csv", "veteran.csv"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """Each block of Python, each `hornbeam` command, and each output, with which it is."""
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            yield "python", text
            yield "output", " ... ".join(re.findall(r"^print\(.*\)  # (.*)", text, re.MULTILINE))
        elif language == "sh":
            lines = text.replace("\\\n", "").splitlines()
            yield from (("command", line) for line in lines if line.startswith("hornbeam "))
        elif language in ("text", "sql"):
            yield "output", text


def shows(printed, output):
    """Whether the output was printed, however wrapped. `...` stands for what is left out."""
    parts = (re.escape(" ".join(part.split())) for part in output.split("..."))
    return re.search(".*".join(parts), " ".join(printed.split())) is not None


def test_a_wrong_output_is_noticed():
    assert shows("5 leaves,\n  depth 3. Done", "5 leaves, depth ... Done")
    assert not shows("5 leaves, depth 3", "6 leaves ...")


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    for name in filter(page.read_text().count, PUBLIC_TABLES):
        shutil.copy(data_path(f"data/decisions/{name}"), tmp_path)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names, printed = {}, ""
    for kind, text in examples(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
            printed += capsys.readouterr().out
        elif kind == "command":
            code = int(text.partition("# exits ")[2] or 0)
            result = run(*shlex.split(text, comments=True)[1:], code=code)
            printed += result.err + result.out
        elif text:
            assert shows(printed, text), f"{text}\nis not in\n{printed}"
    plt.close("all")


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in hornbeam.__all__ if f"`{name}" not in reference] == []
