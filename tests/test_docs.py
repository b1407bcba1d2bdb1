"""The manual's examples, those of release 0.1 and the notebooks run."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import fsic

ROOT = Path(__file__).parent.parent
FIRST_MANUAL = ROOT / "tests/data/manual-0.1.md"
EXAMPLES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), FIRST_MANUAL]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_without_warnings(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(EXAMPLES[page]), names)
    assert names["fsic"] is fsic


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=[pytest.mark.r] * (b"%%R" in path.read_bytes()))
        for path in sorted(ROOT.glob("notebooks/*.ipynb"))
    ],
)
def test_notebooks_run_and_draw(path, tmp_path):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_the_readme_shows_what_the_demo_prints():
    printed = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True, check=True
    ).stdout
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert " ".join(shown.split()) in " ".join(printed.split())


def test_the_reference_lists_every_export():
    listed = set(re.findall(r"::: fsic\.(\S+)", (ROOT / "docs/reference.md").read_text()))
    widgets = {f"widgets.{name}" for name in fsic.widgets.__all__}
    assert listed == {
        *fsic.__all__,
        *widgets,
        "r_bridge.register",
        "sklearn.Selector",
        *(f"causal.{name}" for name in fsic.causal.__all__),
    }
