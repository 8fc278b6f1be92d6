"""Runs what the docs show. A `console` block's commands must print the lines below them.

In those lines `…` stands for any text, and times may differ. Results come in any order.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'(?ms)^```(console|python|lean)(?: title="(.*?)")?\n(.*?)^```$')


def pattern(line):
    return re.sub(r"\d+\\\.\d\\ s\b", ".* s", re.escape(line)).replace("…", ".*")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_commands_and_python_do_what_it_says(page, hive, lean):
    folder = hive.folder
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = [Path(sys.executable).parent, Path(lean).parent, os.environ["PATH"]]
    variables = {"PATH": os.pathsep.join(map(str, path)), "PROOFHIVE_HOME": str(hive.home)}

    def run(*command):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.run(
            command, cwd=folder, env=os.environ | variables, timeout=300, **streams
        )

    for language, title, text in BLOCK.findall(page.read_text()):
        if language == "lean":
            (folder / title).write_text(text)
        elif language == "python":
            done = run(sys.executable, "-c", text)
            assert done.returncode == 0, done.stdout
        for step in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            command, *shown = step.splitlines()
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
                continue
            done = run("sh", "-c", command)
            assert done.returncode in ((0, 1) if shown else (0,)), done.stdout
            assert "declaration uses `sorry`" not in done.stdout
            for line in shown:
                assert re.search(f"(?m)^{pattern(line)}$", done.stdout), f"{line}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_the_source_files_that_a_page_names_exist(page):
    text = page.read_text()
    for target, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower())
            assert heading in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]
    folders = "actors|lean_pool|messages|proofhive|scripts|supervisors|tests"
    for name in re.findall(rf"`((?:{folders})/[a-z_/]*(?:\.py)?)`", text):
        assert (ROOT / name).exists(), name
