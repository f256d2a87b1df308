import hashlib
import itertools
import json
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rnnt_edu.classroom.copying import RECORD
from rnnt_edu.classroom.reader.cells import serialised
from rnnt_edu.classroom.reader.upgrading import update_copy

NAME, PAGE = "00_tour.ipynb", "manual/page.md"
ANSWER = "def f():\n    return 'é'\n\ncheck.f(f)"


def exercise(source, **fields):
    return new_code_cell(source, metadata={"tags": ["exercise"]}, **fields)


def release(n):
    """Every cell but the task changes in each release."""
    cells = [
        new_markdown_cell(f"Prose {n}", id=f"prose{n}"),
        new_code_cell(f"setup({n})", id="setup"),
        new_markdown_cell("Task", id="task"),
        exercise(f"f = {n}\n\ncheck.f(f)", id="f"),
        exercise(f"g = {n}\n\ncheck.g(g)", id="g"),
    ]
    return {NAME: serialised(new_notebook(cells=cells)), PAGE: f"Page {n}".encode()}


def update(folder, n):
    return "\n".join(update_copy(release(n), folder))


def edit(folder, change):
    notebook = json.loads((folder / NAME).read_bytes())
    change(notebook["cells"])
    (folder / NAME).write_text(json.dumps(notebook))
    return (folder / NAME).read_bytes()


def sources(content):
    notebook = json.loads(content)
    nbformat.validate(notebook)
    return ["".join(cell["source"]) for cell in notebook["cells"]]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def answer(cells):
    cells[3].update(source=ANSWER, outputs=[new_output("stream", text="✓")], execution_count=3)


def add(cells):
    answer(cells)
    cells.insert(3, new_code_cell("helper = 1"))
    cells.insert(0, new_markdown_cell("My notes"))
    cells.append(new_code_cell(""))


def split(cells):
    cells[3:4] = map(exercise, ANSWER.split("\n\n"))


def duplicate(cells):
    cells.insert(4, cells[3] | {"source": ANSWER})


def delete_others(cells):
    answer(cells)
    cells[:] = [cells[3]]


def lose_ids_and_tags(cells):
    answer(cells)
    for cell in cells:
        del cell["id"]
        cell["metadata"] = {}
    cells[4]["source"] = "".join(cells[4]["source"]).replace("\n", "\r\n") + "\n"


def edit_the_book(cells):
    answer(cells)
    cells[0]["source"], cells[1]["source"] = "My prose", "setup('mine')"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (answer, "prose setup task answer g"),
        (add, "notes prose setup task helper answer g"),
        (split, "prose setup task def check g"),
        (duplicate, "prose setup task f answer g"),
        (delete_others, "prose setup task answer g"),
        (lose_ids_and_tags, "prose setup task answer g"),
        (edit_the_book, "prose setup task answer g"),
    ],
)
def test_work_survives_two_upgrades_and_everything_else_is_new(tmp_path, change, expected):
    update(tmp_path, 1)
    before = edit(tmp_path, change)
    for n in (2, 3):
        assert update(tmp_path, n - 1) == ""
        assert (tmp_path / NAME).read_bytes() == before
        old, said = tmp_path / "old" / f"00_tour-{n - 1}.ipynb", update(tmp_path, n)
        assert str(old) in said and "delete" not in said
        assert ("not carried over: 2" in said) == (change is edit_the_book and n == 2)
        assert old.read_bytes() == before
        texts = dict(zip(["prose", "setup", "task", "f", "g"], sources(release(n)[NAME])))
        texts |= dict(zip(["def", "check"], ANSWER.split("\n\n")))
        texts |= {"answer": ANSWER, "notes": "My notes", "helper": "helper = 1"}
        before = (tmp_path / NAME).read_bytes()
        assert sources(before) == [texts[name] for name in expected.split()]


def test_untouched_and_deleted_files_are_replaced_with_nothing_to_keep(tmp_path):
    update(tmp_path, 1)
    (tmp_path / PAGE).unlink()
    (tmp_path / "own.ipynb").write_bytes(b"mine")
    update(tmp_path, 2)
    files = contents(tmp_path)
    del files[RECORD]
    assert files == release(2) | {"own.ipynb": b"mine"}


@pytest.mark.parametrize("name", [NAME, PAGE])
@pytest.mark.parametrize("broken", [b"", b'{"cells": [{"sou', b"[]", b'{"cells": [1]}', b"\xff"])
def test_a_file_that_cannot_be_merged_is_kept(tmp_path, name, broken):
    update(tmp_path, 1)
    (tmp_path / name).write_bytes(broken)
    assert ("could not be read" in update(tmp_path, 2)) == (name == NAME)
    assert (tmp_path / name).read_bytes() == release(2)[name]
    assert list(contents(tmp_path / "old").values()) == [broken]


def test_an_upgrade_can_be_stopped_at_any_write(tmp_path, monkeypatch):
    replace, results = Path.replace, []
    for stop in itertools.count():
        folder, writes = tmp_path / str(stop), itertools.count()
        update(folder, 1)
        edit(folder, lambda cells: cells.insert(3, new_code_cell("helper = 1", id="mine")))

        def interrupted(path, target, writes=writes, stop=stop):
            if next(writes) == stop:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", interrupted)
            try:
                update(folder, 2)
                break
            except KeyboardInterrupt:
                update(folder, 2)
                results.append(contents(folder))
    assert len(results) > 4
    assert all(result == contents(folder) for result in results)


def test_a_copy_of_the_first_release_upgrades(tmp_path):
    """The ids, the starting code and the record are those of 0.1.0."""
    start = "def {0}({1}):\n    raise NotImplementedError\n\n\ncheck.{0}({0})"
    arguments = "logits, targets, logit_lengths, target_lengths"
    cells = [
        new_markdown_cell("Prose that the reader edited", id="ba4bde9d"),
        exercise(ANSWER, id="acca3adf"),
        exercise(start.format("batch_probabilities", arguments), id="df020da2"),
    ]
    (tmp_path / NAME).write_bytes(serialised(new_notebook(cells=cells)))
    record = {"format": 1, "sha256": {NAME: hashlib.sha256(b"as copied").hexdigest()}}
    (tmp_path / RECORD).write_text(json.dumps(record))
    later = [exercise("new first", id="acca3adf"), exercise("new second", id="df020da2")]
    list(update_copy({NAME: serialised(new_notebook(cells=later))}, tmp_path))
    assert sources((tmp_path / NAME).read_bytes()) == [ANSWER, "new second"]


def test_an_answer_loses_the_verdict_of_the_old_check(tmp_path):
    update(tmp_path, 1)
    edit(tmp_path, answer)
    update(tmp_path, 2)
    notebook = nbformat.read(tmp_path / NAME, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
