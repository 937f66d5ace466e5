"""The README's and the docs' examples run, and their links lead somewhere.

A page's blocks run in order, in one namespace and an empty folder, beside a live server. A block
with `title="NAME"` is saved as that file. One under `<!-- not run: reason -->` is left out.
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

import click
import pytest

from prefbandit_cli.main import prefbandit
from support.command import run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_QUICK_COMMANDS = {
    "access.md",
    "apps.md",
    "cli.md",
    "conjoint.md",
    "files.md",
    "leaderboards.md",
    "winner.md",
}
"""The commands of other pages start servers or benchmarks, and are only checked for spelling."""

SHELLS = {"sh", "bash", "shell", "console"}
FENCE = re.compile(
    r"^(?P<skip> *<!-- not run: .*-->\n+)?(?P<indent> *)```(?P<language>\w*)"
    r'(?: title="(?P<title>.+)")?\n(?P<text>(?s:.*?))^ *```$',
    re.MULTILINE,
)


class Block(NamedTuple):
    line: int
    language: str
    title: str | None
    text: str
    runs: bool


def blocks(page):
    source = page.read_text("utf-8")
    for match in FENCE.finditer(source):
        line = source.count("\n", 0, match.start("text"))
        text = re.sub(f"(?m)^{match['indent']}", "", match["text"])
        yield Block(line, match["language"], match["title"], text, not match["skip"])


def commands(block):
    lines = block.text.replace("\\\n", " ").splitlines() if block.language in SHELLS else []
    for line in lines:
        if found := re.search(r"(?:^|[ (/])prefbandit ([a-z][^|&;<>)]*)", line.partition(" #")[0]):
            yield found[1]


def has_examples(page):
    return any(block.runs and block.language == "python" for block in blocks(page))


def run_command(line):
    words = [
        found
        for word in shlex.split(line)
        for found in (Path().glob(word) if "*" in word else [word])
    ]
    done = run(*words)
    assert done.code == 0, f"prefbandit {line}\n{done.err}"


def named(page):
    return page.name


@pytest.mark.parametrize(
    "page", [p for p in PAGES if has_examples(p) or p.name in PAGES_WITH_QUICK_COMMANDS], ids=named
)
def test_examples_run(page, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFBANDIT_SERVER", server.address)
    monkeypatch.setenv("PREFBANDIT_TOKEN", server.token)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": "__main__"}
    for block in filter(lambda block: block.runs, blocks(page)):
        if block.title:
            Path(block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            # Padded, so that a traceback names the page's own line.
            code = "\n" * block.line + re.sub(
                r"(127\.0\.0\.1|localhost):50051", server.address, block.text
            )
            exec(compile(code, page, "exec"), namespace)
        elif page.name in PAGES_WITH_QUICK_COMMANDS:
            for line in commands(block):
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_commands_and_their_options_exist(page):
    for line in (line for block in blocks(page) for line in commands(block)):
        command, words = prefbandit, line.split()
        while isinstance(command, click.Group) and words and words[0][0].isalpha():
            if words[0].isupper():  # A placeholder, such as SUITE.
                words = []
                break
            command = command.get_command(click.Context(command), words.pop(0))
            assert command is not None, line
        known = {name for p in command.params for name in (*p.opts, *p.secondary_opts)} | {"--help"}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", FENCE.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
