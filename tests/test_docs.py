"""The manual: each page's ``sh`` and ``python`` blocks run, in order, and its links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("*/MODEL_CARD.md"))]
READER = r"""
import json, os, subprocess, sys

variables, names = os.path.expanduser("~/variables"), {"__name__": "__main__"}
for place, language, code in json.load(sys.stdin):
    print("==", place, flush=True)
    if language == "python":
        exec(compile(code, place, "exec"), names)
        continue
    if subprocess.run(["bash", "-euo", "pipefail", "-c", f'{code}\nenv -0 > "$0"', variables]).returncode:
        sys.exit(f"The block at {place} failed.")
    with open(variables) as file:
        exported = dict(line.split("=", 1) for line in file.read().split("\0") if line)
    os.environ.clear()
    os.environ.update(exported)
    os.chdir(exported["PWD"])
"""


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """run.py's set-up is left out, as is its run of these very tests."""

    def installed(code):
        return re.sub(r"(?m)^python3 run\.py test\b.*", ":", code).replace("python3 run.py", "dolencia")

    fences = (token for token in parse(page) if token.type == "fence" and token.info in ("sh", "python"))
    return [(f"{name_of(page)}:{fence.map[0] + 1}", fence.info, installed(fence.content)) for fence in fences]


def follow(examples, folder):
    """As a reader would, with a new home: Python's names and the shell's exports last to the end of the page."""
    for copy in ("work/examples", "work/docs/examples"):
        shutil.copytree(ROOT / "docs/examples", folder / copy)
    (home := folder / "home").mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = os.environ | {"HOME": str(home), "XDG_DATA_HOME": str(home / "data"), "PATH": path}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "timeout": 600}
    command = [sys.executable, "-c", READER]
    return subprocess.run(command, input=json.dumps(examples), cwd=folder / "work", env=variables, **options)


def anchors(page):
    tokens = parse(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page)], ids=name_of)
def test_the_examples_run(page, tmp_path):
    done = follow(blocks(page), tmp_path)
    assert done.returncode == 0, done.stdout[-4000:]


@pytest.mark.parametrize("bad", [("sh", "false | cat\ntrue"), ("python", "assert word == 'other'")])
def test_a_failing_example_is_named(bad, tmp_path):
    good = [("a", "sh", "export WORD=one"), ("b", "python", "import os\nword = os.environ['WORD']")]
    done = follow([*good, ("c", *bad), ("d", "sh", "true")], tmp_path)
    assert done.returncode == 1 and re.findall("== (.)", done.stdout) == ["a", "b", "c"]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_lead_somewhere(page):
    inline = (child for token in parse(page) for child in token.children or ())
    links = [urlsplit(link) for child in inline if (link := child.attrs.get("href") or child.attrs.get("src"))]
    broken = []
    for link in (link for link in links if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and unquote(link.fragment) not in anchors(target)):
            broken.append(link.geturl())
    assert broken == []
