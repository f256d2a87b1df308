"""A course folder: making one, and the nbgrader settings that it runs with."""

import logging
import os
import re
import sys
import sysconfig
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange
from nbgrader.preprocessors import Execute
from traitlets.config import Config, Configurable, PyFileConfigLoader
from traitlets.utils.importstring import import_item

from . import copying
from .feedback import AddReceipts, HideTests
from .pages import FeedbackPage
from .restoring import RestoreCells
from .running import RunCells

FORMAT = 1
CONFIG_FILE = "nbgrader_config.py"
_CONFIGURE = f"""\
from rnnt_edu.classroom.course import configure

c = get_config()

# Restores deleted checks before grading, and keeps hidden tests out of feedback.
configure(c, format={FORMAT})
"""
_CONFIG = f"""{_CONFIGURE}
c.CourseDirectory.course_id = "rnnt_edu"
c.Execute.timeout = 60  # seconds for each cell
"""


def configure(config: Config, *, format: int) -> None:
    """Add this package's steps to nbgrader's. Every course's configuration file calls this."""
    if format != FORMAT:
        raise ValueError(f"this course has format {format}, not {FORMAT}; upgrade rnnt_edu")
    # nbgrader runs `alembic` from the PATH, which lacks it unless the environment is activated.
    if (scripts := sysconfig.get_path("scripts")) not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    # The calling file's own course, whichever one the account's settings name.
    folder = Path(sys._getframe(1).f_globals["__file__"]).resolve().parent
    config.CourseDirectory.setdefault("root", str(folder))
    if "root" not in config.Exchange and not _has_exchange():
        # Without an exchange, the formgrader opens under a warning.
        (exchange := folder / "exchange").mkdir(exist_ok=True)
        config.Exchange.root = str(exchange)
    sanitize = steps(config, Autograde, "sanitize_preprocessors")
    config.Autograde.sanitize_preprocessors = [RestoreCells, *sanitize]
    grade = steps(config, Autograde, "autograde_preprocessors")
    config.Autograde.autograde_preprocessors = [RunCells if s is Execute else s for s in grade]
    feedback = steps(config, GenerateFeedback, "preprocessors")
    config.GenerateFeedback.preprocessors = [HideTests, AddReceipts, *feedback]
    config.GenerateFeedback.setdefault("exporter_class", FeedbackPage)
    config.GenerateFeedback.force = True  # or a page keeps its mark after the mark has changed


def steps(config: Config, converter: type[Configurable], name: str) -> list[type]:
    """One of a converter's lists of preprocessors, as `config` leaves it."""
    default = getattr(converter, name).default()
    chosen = config[converter.__name__].get(name, default)
    chosen = chosen if isinstance(chosen, list) else chosen.get_value(default)  # after `.append`
    return [import_item(step) if isinstance(step, str) else step for step in chosen]


def _has_exchange() -> bool:
    """Whether a hub, this machine or this account may have an exchange for students to use."""
    files = [Path(folder, CONFIG_FILE) for folder in jupyter_config_path()]
    return (
        "JUPYTERHUB_USER" in os.environ
        or os.path.isdir(Exchange.root.default())
        or any(b"Exchange" in file.read_bytes() for file in files if file.is_file())
    )


def create_course(folder: Path) -> copying.Copied:
    """Add whichever sources and student versions `folder` lacks.

    Unedited sources are not updated either: they must go on matching what was handed out.
    """
    _check_path(folder)
    sources = copying.notebooks(copying.ASSIGNMENTS)
    files = {f"source/{path.stem}/{path.name}": path.read_bytes() for path in sources}
    copied = copying.copy_files({CONFIG_FILE: _CONFIG.encode(), **files}, folder)
    for path in sources:
        course = open_course(folder)
        course.assignment_id = path.stem
        try:
            # nbgrader skips an assignment whose student version exists.
            GenerateAssignment(
                course, config=course.config, log=logging.getLogger(__name__)
            ).start()
        except NbGraderException:
            raise ValueError(f"nbgrader cannot make a student version of {path.stem}") from None
    return copied


def open_course(folder: Path) -> CourseDirectory:
    """The course in `folder`, with the settings of its configuration file as `.config`."""
    _check_path(folder)
    if not (path := folder / CONFIG_FILE).is_file():
        raise FileNotFoundError(f"{folder} has no {CONFIG_FILE}; `rnnt-edu course DIR` makes one")
    config = PyFileConfigLoader(CONFIG_FILE, path=str(folder.resolve())).load_config()
    if HideTests not in steps(config, GenerateFeedback, "preprocessors"):
        copying.write(path, path.read_bytes() + f"\n\n{_CONFIGURE}".encode())
        print(f"Added `configure` to the end of {path}, to keep hidden tests out of feedback.")
        return open_course(folder)
    config.CourseDirectory.root = str(folder.resolve())
    return CourseDirectory(config=config)


def _check_path(folder: Path) -> None:
    if found := re.search(r"\[.+\]|\?", str(folder.resolve())):
        raise ValueError(
            f"nbgrader takes the {found[0]} in {folder.resolve()} for a pattern; "
            "choose a path with no square brackets or question marks"
        )
