"""What students are told, by a real kernel: their own errors, and nothing of ours."""

import shutil

import nbformat
import pytest
from nbgrader.validator import Validator

from rnnt_edu.classroom import copying
from rnnt_edu.classroom.pages import FeedbackPage
from rnnt_edu.classroom.stages import checker
from tests.classroom.courses import FIRST, grade, page, read, save_all, scores, solved

pytestmark = pytest.mark.slow

IN_HIDDEN = """SOLUTION
right = {0}
def {0}(blank, label):
    print('frames', len(label))
    if {1}:
        {2}
    return right(blank, label)"""


@pytest.fixture(scope="module")
def graded(pristine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("feedback")
    course = shutil.copytree(pristine, folder / "course")
    chapter = nbformat.read(copying.CHAPTERS / "03_backward.ipynb", 4)
    pasted = solved(course, written="YOUR ANSWER HERE")
    pasted.cells.insert(5, next(cell for cell in chapter.cells if "as check" in cell.source))
    pasted.cells.append(nbformat.v4.new_markdown_cell("Lower, by the last blank."))
    slips = solved(
        course,
        backward=IN_HIDDEN.format("backward", "len(label) == 400", "raise ValueError(label.shape)"),
        prefix_scores="def prefix_scores(blank, label):\n    return (",
        on_time="def on_time(blank, label, deadlines):\n    late = 1\n    return kept",
        batch_losses="def batch_losses(*_):\n    return [7, 7, 7]",
    )
    own = nbformat.v4.new_code_cell("def check(*args, **options):\n    pass")
    blank = read(course, "release")
    blank.cells.insert(2, own)
    work = {"pasted.ipynb": pasted, "slips.ipynb": slips, "blank.ipynb": blank}
    return course, grade(course, FIRST, save_all(work, folder / "class"))


def test_another_check_in_the_notebook_changes_no_mark(graded):
    assert scores(graded[1]) == {
        "blank": ("graded", "0.0"),
        "pasted": ("graded", "100.0"),
        "slips": ("graded", "45.0"),
    }


def test_a_written_answer_in_a_new_cell_awaits_its_mark(graded):
    course, rows = graded
    assert [rows[id]["to_mark"] for id in ("blank", "pasted")] == ["", "a1-written"]
    assert "No response." in page(course, "blank")
    assert "No response." not in page(course, "pasted")


@pytest.mark.parametrize(
    "words",
    [
        "your code raised NameError: name 'kept' is not defined",
        "line 3 of its cell, in on_time: return kept",
        "a hidden input with a long utterance and one label, your code raised ValueError.",
        "in backward: raise ValueError(label.shape)",
        "losses[b=0] is 7; expected",
        "SyntaxError",
        "]: return (",
        "NameError: name 'prefix_scores' is not defined",
    ],
)
def test_feedback_gives_the_students_own_error_and_line(graded, words):
    assert words in page(graded[0], "slips")


@pytest.mark.parametrize("secret", ["hidden=", "frames 400", "T=400", "[400, 1]"])
def test_only_the_instructor_sees_hidden_input(graded, secret):
    notebook = graded[0] / "autograded/slips" / FIRST / f"{FIRST}.ipynb"
    assert secret in notebook.read_text("utf-8")
    assert secret not in page(graded[0], "slips")


def test_maths_is_typeset_without_a_script_and_a_slip_stays_text():
    def render(text):
        return FeedbackPage().markdown2html({}, text)

    for path in copying.notebooks(copying.ASSIGNMENTS):
        cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]
        text = render("\n\n".join(cell.source for cell in cells))
        assert "<math" in text
        assert not {"$", "\\"} & set(text), path.name
    assert "<b>" not in render(r"$\text{<b>}$")
    assert "$x^$" in render("$x^$")


@pytest.mark.parametrize("name", [FIRST, "2_gradient", "3_cuda_kernel"])
def test_validate_says_not_attempted_and_no_more(pristine, name):
    *checks, _ = Validator().validate(str(pristine / "release" / name / f"{name}.ipynb"))["failed"]
    assert len(checks) >= 6
    for check in checks:
        (line,) = check["raw_error"].splitlines()
        assert line.startswith("✗ Not attempted: ")


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, RecursionError])
def test_no_error_carries_a_frame_of_the_checker(error):
    def answer(*_):
        raise error

    with pytest.raises((AssertionError, KeyboardInterrupt)) as raised:
        checker("forward_backward", format=1)("on_time", answer)
    assert [entry.name for entry in raised.traceback][1:] == ["check"]
    assert raised.value.__context__ is None
    assert len(raised.value._render_traceback_()) == 1
