"""From the files that students hand in to a notebook, and from results to the CSV file."""

import csv
import io
import json
import unicodedata

import nbformat
import pytest

from rnnt_edu.classroom import archives
from rnnt_edu.classroom.copying import ASSIGNMENTS
from rnnt_edu.classroom.marksheet import as_csv
from rnnt_edu.classroom.restoring import restore, work_digest
from rnnt_edu.classroom.roster import read_roster
from rnnt_edu.classroom.submissions import Ungradable, choose_notebook, find_submissions, safe_id
from tests.classroom.courses import FIRST, as_bytes, save, save_all

TEXT = (ASSIGNMENTS / "1_forward_backward.ipynb").read_text(encoding="utf-8")
OTHER = (ASSIGNMENTS / "5_multiblank.ipynb").read_text(encoding="utf-8")
RELEASE = nbformat.reads(TEXT, 4)
OLDER = TEXT.replace("alpha", "A")


def hand_in(folder, files, known=None):
    return find_submissions(save_all(files, folder), known or {}, FIRST, {"5_multiblank"})


def sources(notebook):
    return [cell.source for cell in notebook.cells]


@pytest.mark.parametrize(
    "files",
    [
        {"student.a.ipynb": TEXT},
        {"student.a.ipynb.json": TEXT, ".DS_Store": "", "__MACOSX/._x.ipynb": ""},
        {"student.a.zip": {"hw/a.ipynb": TEXT, "__MACOSX/hw/._a.ipynb": "", "hw/a.py": ""}},
        {"student.a/outer.zip": {"inner.zip": {"hw\\a.ipynb": TEXT}}},
        {"student.a.IPYNB": TEXT.encode("utf-8-sig")},
        {"student.a.txt": TEXT.replace("\n", "\r\n").encode("utf-16")},
        {"student.a/week 1/final (2).ipynb": TEXT, "student.a/notes.pdf": b"%PDF\xff"},
        {"student.a/a.ipynb": TEXT, "student.a/copy.ipynb": TEXT, "student.a/b.ipynb": OTHER},
        {"student.a/a.ipynb": TEXT, "student.a/.ipynb_checkpoints/a.ipynb": TEXT.replace("α", "a")},
    ],
)
def test_a_notebook_is_found_by_its_content(tmp_path, files):
    (submission,) = hand_in(tmp_path, files)
    assert submission.label.student == submission.id == "student.a"
    assert sources(choose_notebook(submission, RELEASE).notebook) == sources(RELEASE)


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"a.ipynb": ""}, "not a notebook"),
        ({"a.ipynb": TEXT[:500]}, "not a notebook"),
        ({"a.ipynb": "[1]"}, "not a notebook"),
        ({"a.ipynb": '{"cells": [{"cell_type": "code", "source": 3}]}'}, "not a notebook"),
        ({"a.pdf": b"%PDF\xff\xfe"}, "not a notebook"),
        ({"a/a.zip": as_bytes({"a.ipynb": TEXT})[:-30]}, "not a notebook"),
        ({"a/1.zip": {"2.zip": {"3.zip": {"a.ipynb": TEXT}}}}, "not a notebook"),
        ({"a.ipynb": OTHER}, "wrong notebook"),
        ({"a/5_multiblank/a.ipynb": OTHER}, "missing"),
        ({"a/old.ipynb": TEXT, "a/new.ipynb": TEXT.replace("alpha", "A")}, "ambiguous"),
    ],
)
def test_what_cannot_be_graded_is_named(tmp_path, files, status):
    (submission,) = hand_in(tmp_path, files)
    with pytest.raises(Ungradable) as refusal:
        choose_notebook(submission, RELEASE)
    assert refusal.value.status == status


def test_odd_names_get_distinct_ids_that_are_safe_in_a_pattern():
    names = ["student a", "student_a", "student+a", "student*", "[a]", "-a", "=1+1", "ученик"]
    ids = [safe_id(name) for name in names]
    assert len(set(ids)) == len(names)
    assert all(id.replace("_", "").isalnum() for id in ids)


@pytest.mark.parametrize("dropped", ["metadata", "id"])
def test_cells_are_recognised_after_an_editor_drops_their_metadata_or_ids(tmp_path, dropped):
    notebook = json.loads(TEXT)
    for cell in notebook["cells"]:
        cell[dropped] = {} if dropped == "metadata" else None
    (submission,) = hand_in(tmp_path, {"a.ipynb": json.dumps(notebook)})
    restored = choose_notebook(submission, RELEASE).notebook
    assert [cell.metadata for cell in restored.cells] == [cell.metadata for cell in RELEASE.cells]


def test_deleted_edited_and_duplicated_cells_are_restored():
    notebook = nbformat.reads(TEXT, 4)
    named = {cell.id: cell for cell in notebook.cells}
    notebook.cells.remove(named["a1-setup"])
    notebook.cells.remove(named["a1-forward-check"])
    named["a1-backward-check"].source = "pass"
    named["a1-backward-check"].metadata.tags = ["skip-execution"]
    notebook.cells.append(nbformat.from_dict({**named["a1-forward"], "source": "mine = 1"}))
    restored = restore(notebook, RELEASE)
    nbformat.validate(restored)
    locked = [cell for cell in RELEASE.cells if cell.metadata.get("nbgrader", {}).get("locked")]
    assert all(restored.cells.count(cell) == 1 for cell in locked)
    assert [restored.cells[i].id for i in (0, -2, -1)] == [
        "a1-setup",
        "a1-forward",
        "a1-forward-check",
    ]
    assert restored.cells[-2].source == "mine = 1"


RECEIPT = "Name: Student {0} ({1})\nAssignment: Assignment 1\n"
DOWNLOADS = {
    "canvas": (
        {
            f"studenta_48211_9930412_{FIRST}.ipynb": TEXT,
            f"studentb_48212_993041_{FIRST}.ipynb": OLDER,
            f"studentb_LATE_48212_9930977_{FIRST}-1.ipynb": TEXT,
            "studentb_LATE_48212_9930978_notes.pdf": b"%PDF\xff",
            "studenta_48211_text.html": "<p>Sorry</p>",
        },
        {"48211": "studenta", "48212": "studentb"},
    ),
    "moodle": (
        {
            f"Student A_771201_assignsubmission_file_/{FIRST}.ipynb": TEXT,
            "Student A_771201_assignsubmission_onlinetext_/onlinetext.html": "<p>Hello</p>",
            "Student B_771202_assignsubmission_file/hw1.zip": {"hw1/a.ipynb": TEXT},
            unicodedata.normalize("NFD", "Élève C_771203_assignsubmission_file_a.ipynb"): TEXT,
        },
        {safe_id(name): name for name in ("Student A", "Student B", "Élève C")},
    ),
    "blackboard": (
        {
            f"Assignment 1_sa01_attempt_2027-01-01-09-00-00_{FIRST}.ipynb": OLDER,
            "Assignment 1_sa01_attempt_2027-01-01-09-00-00.txt": RECEIPT.format("A", "sa01"),
            f"Assignment 1_sa01_attempt_2027-01-01-21-14-03_{FIRST}.ipynb": TEXT,
            "Assignment 1_sa01_attempt_2027-01-01-21-14-03.txt": RECEIPT.format("A", "sa01"),
            "hw_1_s_b02_attempt_2027-01-01-22-00-00_work.zip": {"a.ipynb": TEXT},
            "hw_1_s_b02_attempt_2027-01-01-22-00-00.txt": RECEIPT.format("B", "s_b02"),
        },
        {"sa01": "Student A", "s_b02": "Student B"},
    ),
    "by name": (
        {"a.ipynb": TEXT, "b_12_1_forward.ipynb": TEXT},
        {"a": "a", "b_12_1_forward": "b_12_1_forward"},
    ),
}


@pytest.mark.parametrize(
    ("platform", "form"),
    [
        (platform, form)
        for platform in DOWNLOADS
        for form in ("folder", "zip", "zipped folder", "zip in a folder")
        if (platform, form) != ("by name", "zip in a folder")  # that is one student's zip
    ],
)
def test_a_download_gives_each_student_once_with_their_latest_work(tmp_path, platform, form):
    files, expected = DOWNLOADS[platform]
    if form == "zipped folder":
        files = {f"all/{name}": content for name, content in files.items()}
    source = save_all(files, tmp_path) if form == "folder" else save(files, tmp_path / "all.zip")
    found = find_submissions(tmp_path if form == "zip in a folder" else source, {}, FIRST)
    assert sorted((each.id, each.label.student) for each in found) == sorted(expected.items())
    assert all(
        sources(choose_notebook(each, RELEASE).notebook) == sources(RELEASE) for each in found
    )


def test_names_are_matched_to_a_class_list_and_namesakes_are_refused(tmp_path):
    known = {"sa01": ["Student A", "A Student"], "sb01": ["Student B"], "sb02": ["Student B"]}
    names = ["A, Student_1", "Student B_2", "Student C_3", "Student C_4", "sb02_5"]
    found = hand_in(tmp_path, {f"{n}_assignsubmission_file/a.ipynb": TEXT for n in names}, known)
    assert [each.id for each in found if not each.namesake] == ["sa01", "sb02"]
    assert len({each.id for each in found}) == 5


def test_an_anonymous_download_is_refused(tmp_path):
    with pytest.raises(ValueError, match="anonymous grading"):
        hand_in(tmp_path, {"LATE_anon_x7Kq2_9930412_a.ipynb": TEXT})


def test_a_zip_writes_nothing_and_its_names_may_lack_the_utf8_flag(tmp_path):
    content = as_bytes({"../../a.ipynb": TEXT, "/b.ipynb": TEXT, "XXx.ipynb": TEXT})
    source = save(content.replace(b"XXx", "éx".encode()), tmp_path / "in" / "here" / "all.zip")
    assert [each.id for each in find_submissions(source, {}, FIRST)] == ["a", "b", "éx"]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [source]


@pytest.mark.parametrize(
    ("limit", "value"), [("LARGEST_FILE", 9000), ("LARGEST_ZIP", 9000), ("MOST_FILES", 2)]
)
def test_one_students_zip_over_a_limit_is_refused_alone(tmp_path, monkeypatch, limit, value):
    (submission,) = hand_in(tmp_path, {"a/a.zip": {"a.ipynb": TEXT, "b": "", "c": ""}})
    monkeypatch.setattr(archives, limit, value)
    with pytest.raises(Ungradable, match="over the limit"):
        choose_notebook(submission, RELEASE)


@pytest.mark.parametrize("kind", ["markdown", "code", "raw"])
@pytest.mark.parametrize("place", ["below", "above", "instead"])
def test_a_written_answer_is_found_in_a_new_cell(pristine, kind, place):
    release = nbformat.read(pristine / "release" / FIRST / f"{FIRST}.ipynb", 4)
    notebook = nbformat.reads(nbformat.writes(release), 4)
    new = getattr(nbformat.v4, f"new_{kind}_cell")("It is lower, by the last blank.")
    blank = notebook.cells.pop()
    notebook.cells += {"below": [blank, new], "above": [new, blank], "instead": [new]}[place]
    notebook.cells.append(nbformat.v4.new_code_cell("print(1)"))
    restored = restore(notebook, release)
    (answer,) = (cell for cell in restored.cells if new.source in cell.source)
    assert (answer.id, answer.cell_type, answer.source) == ("a1-written", "markdown", new.source)
    assert "print(1)" in sources(restored)
    assert work_digest(restore(restored, release)) == work_digest(restored)


@pytest.mark.parametrize(
    "text",
    [
        "id,first_name,last_name\n007,Élève,A\n",
        "\ufeffClass of 2027\r\n\r\n Last Name;First Name;Username\r\nA ;Élève;007\r\n;;\r\n",
        "First name\tSurname\tID\nÉlève\tA\t007\nÉlève\tA\t007",
        "Student,ID,Section\n    Points Possible,,\nÉlève A,007,1\n",
    ],
)
def test_a_class_list_is_read_as_it_is_saved(tmp_path, text):
    ((id, names),) = read_roster(save(text, tmp_path / "class.csv")).items()
    assert (id, f"{names['first_name']} {names['last_name']}".strip()) == ("007", "Élève A")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name\nA", "no column headed id"),
        ("id,name\n", "lists no students"),
        ("id,name\n1,A\n1,B", "line 3: two students"),
        ("id,name\n,A", "line 2: '' is not an id"),
        ("id\n48211.0", "is not an id"),
        ("id,name\n1,É".encode("cp1252"), "save it as CSV UTF-8"),
    ],
)
def test_a_bad_class_list_names_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_roster(save(content, tmp_path / "class.csv"))


def test_students_text_stays_text():
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", 'a,"b"\nc', "ученик"]
    (row,) = csv.reader(io.StringIO(as_csv([[*names, None, 100.0]]).decode(), newline=""))
    assert row == [f"'{name}" for name in names[:5]] + names[5:] + ["", "100.0"]
