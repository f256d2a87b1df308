"""`rnnt-edu grade`, as a class really goes: late, again, by hand and interrupted."""

import signal
import subprocess
import sys
import time
from datetime import datetime

import psutil
import pytest

from rnnt_edu import cli
from rnnt_edu.classroom.submissions import safe_id
from tests.classroom.courses import (
    grade,
    gradebook,
    mark_by_hand,
    page,
    quiz,
    save,
    save_all,
    scores,
    table,
)

pytestmark = pytest.mark.slow

RIGHT, WRONG, DIE = quiz(written="Because."), quiz("return False"), "import os; os._exit(1)"


def test_each_way_to_fail_is_reported_and_costs_only_its_own_cell(quizzes, capfd):
    with gradebook(quizzes) as book:
        book.add_student("absent")
    trial = quiz(f"return limit\nlimit = 1\n{DIE}")
    work = {
        "=odd name*/final (2).ipynb": RIGHT,
        "crash/quiz/quiz.ipynb": quiz(DIE),
        "essay.ipynb": "My answers",
        "exit.ipynb": quiz("return True\nexit()"),
        "last.ipynb": quiz("return True", DIE),
        "trial.ipynb": trial,
    }
    save_all(work, quizzes / "submitted")
    expected = {
        safe_id("=odd name*"): ("graded", "2.0"),
        "absent": ("missing", ""),
        "crash": ("crashed", "1.0"),
        "essay": ("not a notebook", ""),
        "exit": ("crashed", "2.0"),
        "last": ("crashed", "2.0"),
        "trial": ("crashed", "2.0"),
    }
    for _ in range(2):
        rows = grade(quizzes, "quiz")
        assert scores(rows) == expected
    assert rows[safe_id("=odd name*")]["student"] == "'=odd name*"
    assert rows["crash"]["detail"] == "The kernel died in one."
    assert rows["last"]["detail"] == f"The kernel died in cell 5 ({DIE})."
    assert "The kernel died in this cell." in page(quizzes, "last", "quiz")
    errors = capfd.readouterr().err
    assert "5/5" in errors
    assert "TCP" not in errors


def test_a_cell_that_cannot_be_interrupted_costs_only_itself(quizzes, tmp_path):
    deaf = quiz("import signal; signal.signal(2, signal.SIG_IGN)\n    while True: pass")
    rows = grade(quizzes, "quiz", save(deaf, tmp_path / "a.ipynb"), "--timeout", 4)
    assert scores(rows) == {"a": ("timed out", "1.0")}
    assert rows["a"]["detail"] == "Stopped in one."
    assert grade(quizzes, "quiz") == rows


def test_late_work_and_regrading_lose_no_marks(quizzes, tmp_path):
    everyone = save_all({"a.ipynb": RIGHT, "b.ipynb": WRONG}, tmp_path / "class")
    assert [row["to_mark"] for row in grade(quizzes, "quiz", everyone).values()] == ["why", ""]
    mark_by_hand(quizzes, "quiz", "a", "why", 3)
    mark_by_hand(quizzes, "quiz", "b", "why", 1)
    late = save_all({"c.ipynb": WRONG}, tmp_path / "late")
    expected = {"a": ("graded", "5.0"), "b": ("graded", "2.0"), "c": ("graded", "1.0")}
    for arguments in [late, "--force"], [everyone, "--force"]:
        rows = grade(quizzes, "quiz", *arguments)
        assert scores(rows) == expected
        assert not any(row["to_mark"] for row in rows.values())
        assert "Score: 5.0 / 5.0" in page(quizzes, "a", "quiz")

    save_all({"a.ipynb": "cut sho", "b.ipynb": RIGHT}, late)
    rows = grade(quizzes, "quiz", late)
    expected["b"] = "graded", "3.0"
    assert scores(rows) == expected
    assert rows["a"]["detail"].startswith("These are the earlier marks.")
    assert rows["b"]["to_mark"] == "why"
    (earlier,) = (quizzes / "records/quiz/earlier/b").iterdir()
    assert "return False" in earlier.read_text()
    assert scores(grade(quizzes, "quiz", everyone)) == expected
    assert grade(quizzes, "quiz", everyone, "--force")["b"]["score"] == "2.0"


def test_the_courses_own_submissions_count_as_they_stand(quizzes):
    folder = quizzes / "submitted/a/quiz"
    for notebook, score in (RIGHT, "2.0"), (WRONG, "1.0"), (RIGHT, "2.0"):
        save(notebook, folder / "quiz.ipynb")
        assert grade(quizzes, "quiz")["a"]["score"] == score
    extra = save(quiz("return 0"), folder / "other.ipynb")
    assert "These versions differ" in grade(quizzes, "quiz")["a"]["detail"]
    extra.unlink()
    assert grade(quizzes, "quiz")["a"]["detail"] == ""


def test_an_edited_marks_file_is_kept(quizzes, tmp_path):
    grade(quizzes, "quiz", save(RIGHT, tmp_path / "a.ipynb"))
    edited = (quizzes / "quiz.csv").read_bytes() + b"my note"
    (quizzes / "quiz.csv").write_bytes(edited)
    for _ in range(2):
        assert list(grade(quizzes, "quiz")) == ["a"]
    assert [path.read_bytes() for path in quizzes.glob("quiz.old*")] == [edited]


def test_a_late_penalty_follows_hand_marks_and_extensions(quizzes):
    with (quizzes / "nbgrader_config.py").open("a") as config:
        config.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    with gradebook(quizzes) as book:
        book.update_or_create_assignment("quiz", duedate=datetime(2027, 1, 1))
    files = {"quiz.ipynb": RIGHT, "timestamp.txt": "2027-01-02 03:04:05 UTC"}
    save_all(files, quizzes / "submitted/a/quiz")
    assert grade(quizzes, "quiz")["a"]["late"] == "late"
    mark_by_hand(quizzes, "quiz", "a", "why", 3)
    assert grade(quizzes, "quiz")["a"]["score"] == "0.0"
    with gradebook(quizzes) as book:
        book.grant_extension("quiz", "a", days=2)
    assert grade(quizzes, "quiz")["a"]["score"] == "5.0"


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interruption_loses_nothing(quizzes, tmp_path, how):
    gate = save("", tmp_path / "open")
    slow = quiz(
        f"import os, pathlib, time\n    while not os.path.exists({str(gate)!r}):\n"
        f"        pathlib.Path({str(gate)!r} + str(os.getpid())).touch(); time.sleep(0.1)\n"
        "    return True"
    )
    work = save_all({"a.ipynb": RIGHT, "b.ipynb": slow}, tmp_path / "class")
    grade(quizzes, "quiz", work)
    before = {
        path: path.read_bytes() for path in [quizzes / "quiz.csv", *quizzes.glob("[af]*/b/quiz/*")]
    }
    gate.unlink()
    command = [sys.executable, "-m", "rnnt_edu", "grade", quizzes, "quiz", work, "--force"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as process:
        while not (waiting := list(tmp_path.glob("open*"))):
            assert process.poll() is None
            time.sleep(0.1)
        kernel = int(waiting[0].name.removeprefix("open"))
        process.send_signal(getattr(signal, how))
    if how == "SIGINT":
        assert process.returncode == 130
        assert not psutil.pid_exists(kernel)
    gate.touch()
    assert {path: path.read_bytes() for path in before} == before
    assert scores(grade(quizzes, "quiz")) == {"a": ("graded", "2.0"), "b": ("graded", "2.0")}


def test_canvas_ids_last_and_an_old_download_does_not_count(quizzes, tmp_path):
    old = save({"studenta_48211_9001_q.ipynb": WRONG, "index.html": ""}, tmp_path / "old.zip")
    new = {"studenta_LATE_48211_9002_q.ipynb": RIGHT, "studentb_48212_text.html": "Sorry"}
    grade(quizzes, "quiz", save(new, tmp_path / "new.zip"))
    rows = grade(quizzes, "quiz", old, "--force")
    assert scores(rows) == {"48211": ("graded", "2.0"), "48212": ("not a notebook", "")}
    assert rows["48211"]["late"] == "late"
    expected = {"Student": "studenta", "ID": "48211", "Section": "", "quiz": "2.0"}
    assert table(quizzes / "quiz.canvas.csv") == [expected]
    rows = grade(quizzes, "quiz2", save({"newname_48211_9500_q.ipynb": RIGHT}, tmp_path / "2.zip"))
    assert scores(rows) == {"48211": ("graded", "2.0"), "48212": ("missing", "")}


def test_moodles_namesakes_are_refused_until_they_are_told_apart(quizzes, tmp_path):
    def download(name, folders):
        files = {f"{folder}_assignsubmission_file/q.ipynb": RIGHT for folder in folders}
        return save(files, tmp_path / name)

    a = safe_id("Student A")
    rows = grade(quizzes, "quiz", download("1.zip", ["Student A_1", "Student B_2", "Student B_3"]))
    assert [row["status"] for row in rows.values()] == ["graded", "ambiguous", "ambiguous"]
    rows = grade(quizzes, "quiz", download("2.zip", ["sb01_2", "sb02_3"]))
    assert scores(rows) == dict.fromkeys([a, "sb01", "sb02"], ("graded", "2.0"))
    marks = [(row["Identifier"], row["Grade"]) for row in table(quizzes / "quiz.moodle.csv")]
    assert marks == [(f"Participant {n}", "2.0") for n in (1, 2, 3)]
    for folders in ["Student A_4"], ["Student A_1", "Student A_4"]:
        rows = grade(quizzes, "quiz", download("3.zip", folders))
        assert sorted(row["status"] for row in rows.values()) == ["ambiguous", *["graded"] * 3]
    assert grade(quizzes, "quiz2", download("4.zip", ["Student A_77"]))[a]["score"] == "2.0"


def test_blackboards_latest_whole_attempt_counts(quizzes, tmp_path):
    attempts = {"01": WRONG, "02": RIGHT, "03": "cut sho"}
    files = {f"Q_sa01_attempt_2027-01-{day}-09-00-00_q.ipynb": x for day, x in attempts.items()}
    (row,) = grade(quizzes, "quiz", save(files, tmp_path / "all.zip")).values()
    assert "The latest of 2 attempts." in row["detail"]
    assert "2027-01-03-09-00-00_q.ipynb is not readable" in row["detail"]
    assert table(quizzes / "quiz.blackboard.csv") == [{"Username": "sa01", "quiz": "2.0"}]


def test_a_record_from_a_later_release_asks_for_an_upgrade(quizzes, capsys):
    save('{"format": 2}', quizzes / "records/quiz/a.json")
    assert cli.main(["grade", str(quizzes), "quiz"]) == 1
    assert "upgrade rnnt_edu" in capsys.readouterr().err
