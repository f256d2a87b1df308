import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from rnnt_edu.display import store

ROOT = Path(__file__).parents[2]
SANITIZE = ROOT / "tests" / "nbval.cfg"
CHAPTERS = sorted((ROOT / "chapters").glob("[0-9][0-9]_*.ipynb"))

EVERY_KIND_OF_OUTPUT = [
    "import ipywidgets, tqdm.auto, matplotlib.pyplot as plt\n"
    "from rnnt_edu import display, examples, inspect_rnnt\n"
    "display.use_style()\n"
    "lattice = inspect_rnnt(*examples.tiny(), blank=0)[0]",
    "display.explore(lattice)",
    "display.with_controls(display.explore(lattice), ipywidgets.IntSlider())",
    "display.draw_lattice(lattice)\nplt.show()",
    "display.show_source(examples.tiny)",
    "sum(tqdm.trange(2)) + sum(tqdm.trange(2, leave=False)) + sum(tqdm.auto.trange(2, desc='x'))",
]


def write(folder, sources):
    path = folder / "chapter.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in sources]), path)
    return path


def printing(text, name="stdout"):
    output = new_output("stream", name=name, text=text)
    return new_notebook(cells=[new_code_cell("f()", execution_count=1, outputs=[output])])


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_stored_chapters_are_clean(path):
    notebook, cleaned = nbformat.read(path, 4), nbformat.read(path, 4)
    assert store.problems(notebook) == []
    store.clean(cleaned)
    assert cleaned == notebook, f"run python -m rnnt_edu.display.store chapters/{path.name}"


@pytest.mark.parametrize(
    ("notebook", "problem"),
    [
        (printing("UserWarning: careful", "stderr"), "warns"),
        (printing("saved to /home/reader/model.pt"), "machine's path"),
        (printing(r"saved to C:\Users\reader"), "machine's path"),
        (printing(" 50%|#  | 1/2 [00:01<00:01,  1.20s/it]"), "progress bar"),
        (printing("0 " * 400_000), "the limit is 600 kB"),
        (new_notebook(cells=[new_code_cell("f()")]), "has not been run"),
        (new_notebook(metadata={"widgets": {}}), "widget state"),
    ],
)
def test_each_problem_is_found(notebook, problem):
    (found,) = store.problems(notebook)
    assert problem in found


def test_an_edited_cell_keeps_its_id_and_metadata():
    metadata = {"tags": ["exercise"], "mystnb": {"image": {"alt": "A lattice"}}}
    notebook = new_notebook(cells=[new_code_cell("edited()", id="first", metadata=metadata)])
    store.clean(notebook)
    assert (notebook.cells[0].id, notebook.cells[0].metadata) == ("first", metadata)


def test_ordinary_text_is_no_problem():
    assert store.problems(printing("[0, 1/2] blank/label https://example.org/home/ and/or")) == []


def test_a_warning_survives_the_progress_bar_around_it():
    bar = "\r 50%|#  | 1/2 [00:01<00:01, 9.1it/s]"
    notebook = printing(f"{bar}UserWarning: careful\n{bar}\n", "stderr")
    store.clean(notebook)
    assert store.problems(notebook) == ["cell 1 warns: UserWarning: careful"]


def test_a_progress_bar_whose_line_ends_after_other_output_is_no_warning():
    notebook = printing("\r100%|###| 2/2 [00:01<00:00, 9.1it/s]", "stderr")
    later = [("stdout", "done\n"), ("stderr", "\n")]
    notebook.cells[0].outputs += [
        new_output("stream", name=name, text=text) for name, text in later
    ]
    store.clean(notebook)
    assert store.problems(notebook) == []


def test_nbval_ignores_the_progress_bars_that_are_emptied():
    assert store.PROGRESS.pattern in SANITIZE.read_text()


@pytest.mark.slow
def test_storing_is_repeatable_and_passes_strict_nbval(tmp_path):
    path = write(tmp_path, EVERY_KIND_OF_OUTPUT)
    store.store(path)
    first = path.read_text(encoding="utf-8")
    assert first.count('"image/png": "') == 3 and store.SCRIPT not in first
    store.store(path)
    assert path.read_text(encoding="utf-8") == first
    shutil.copy(ROOT / "conftest.py", tmp_path)
    nbval = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", SANITIZE, path]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *nbval], cwd=tmp_path, capture_output=True
    )
    assert run.returncode == 0, run.stdout.decode()


@pytest.mark.slow
@pytest.mark.parametrize("source", ["import warnings; warnings.warn('careful')", "1 / 0"])
def test_a_failing_chapter_is_left_as_it_was(tmp_path, capsys, source):
    path = write(tmp_path, [source])
    before = path.read_bytes()
    assert store.main([str(path)]) == 1
    assert "was not stored" in capsys.readouterr().err
    assert path.read_bytes() == before
