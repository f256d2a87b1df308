import shutil

import pytest

from rnnt_edu import cli
from rnnt_edu.classroom import copying


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pristine")
    assert cli.main(["course", str(folder)]) == 0
    return folder


@pytest.fixture
def course(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "my course")


@pytest.fixture(scope="session")
def pristine_quizzes(tmp_path_factory):
    from tests.classroom.courses import quiz, save_all

    folder = tmp_path_factory.mktemp("quizzes")
    sources = save_all({"quiz.ipynb": quiz(), "quiz2.ipynb": quiz()}, folder / "sources")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(copying, "ASSIGNMENTS", sources)
        assert cli.main(["course", str(folder / "course")]) == 0
    return folder / "course"


@pytest.fixture
def quizzes(pristine_quizzes, tmp_path):
    """A course of two quick assignments, quiz and quiz2."""
    return shutil.copytree(pristine_quizzes, tmp_path / "quizzes")
