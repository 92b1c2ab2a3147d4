"""The manual's examples run, and what it shows is what they print."""

import doctest
import importlib
import re
import shlex
import sys

import pytest
from helpers import REFERENCE, REPOSITORY, run

from toolbox.cli.options import parser
from toolbox.measures.registry import SCORES
from toolbox.notes import Note

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "reference_results").symlink_to(REFERENCE)
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands_print_what_is_shown(cli, checkout, page):
    for block in blocks(page, "console"):
        for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *shown = example.splitlines()
            program, *arguments = shlex.split(command)
            status, out, err = cli(*arguments)
            assert (program, status) == ("sod-toolbox", 0), err
            assert [line for line in shown if line not in [*out.splitlines(), "..."]] == [], out


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(checkout, page):
    done = run(sys.executable, "-c", "\n".join(blocks(page, "python")), cwd=checkout)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "source",
    [path for path in sorted(REPOSITORY.glob("toolbox/**/*.py")) if ">>>" in path.read_text()],
    ids=lambda path: path.name,
)
def test_docstring_examples(source):
    name = ".".join(source.relative_to(REPOSITORY).with_suffix("").parts)
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert failed == 0 < attempted


def test_commands_on_the_readers_own_files_parse():
    commands = re.findall(r"(?:`|^)sod-toolbox (\w+ [^`\n]*)", MANUAL, re.MULTILINE)
    assert len(commands) > 5
    for command in commands:
        assert parser().parse_args(shlex.split(command)).command == command.split()[0]


def test_every_score_note_and_option_is_in_the_manual():
    (commands,) = parser()._subparsers._group_actions
    options = {
        a.option_strings[0]
        for c in commands.choices.values()
        for a in c._actions
        if a.option_strings
    }
    for name in [*SCORES, *(kind.key for kind in Note)]:
        # The scores from the four counts stand as a table of kinds and a table of formulas.
        kind, _, formula = name.rpartition("_")
        assert f"`{name}`" in MANUAL or (f"`{kind}_X`" in MANUAL and f"\n| `{formula}`" in MANUAL)
    assert [option for option in options - {"-h"} if option not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_gpu_benchmark_runs_and_checks_itself():
    done = run(sys.executable, REPOSITORY / "benchmarks/gpu.py", "--device", "cpu", "--small")
    assert (done.returncode, done.stdout.count("a pair")) == (0, 4), done.stderr
