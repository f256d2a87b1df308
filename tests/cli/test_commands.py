import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rnnt_edu import cli
from rnnt_edu.classroom import copying
from rnnt_edu.cli import lab


def run_python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )


@pytest.fixture
def speech():
    pytest.importorskip("jiwer")
    return pytest.importorskip("rnnt_edu.speech")


def test_help_lists_the_commands_without_importing_speech_or_jupyter():
    result = run_python("-X", "importtime", "-m", "rnnt_edu", "--help")
    assert result.returncode == 0
    assert result.stdout.startswith("usage: rnnt-edu")
    assert all(command in result.stdout for command in cli.COMMANDS)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "rnnt_edu.cli" in imported
    assert not imported & {"rnnt_edu.speech", "jiwer", "av", "jupyterlab", "matplotlib"}
    assert "nbgrader" not in imported


def test_bench_receives_its_arguments(monkeypatch):
    received = []
    monkeypatch.setattr(cli.bench, "add_arguments", lambda parser: parser.add_argument("--size"))
    monkeypatch.setattr(cli.bench, "run", received.append)
    assert cli.main(["bench", "--size", "3"]) == 0
    assert [args.size for args in received] == ["3"]


def test_train_reports_on_the_model_that_it_saves(speech, tmp_path, capsys):
    assert cli.main(["train", "--steps", "3", "--json", "--out", str(tmp_path / "model.pt")]) == 0
    report = json.loads(capsys.readouterr().out)
    model = speech.load_checkpoint(tmp_path / "model.pt")
    result = speech.evaluate(model, speech.DigitStrings().held_out)
    assert (report["wer"], report["cer"], report["decode_steps"]) == result[:3]
    assert report["steps"] == 3
    assert report["seconds"] > 0


def test_only_transducers_report_decode_steps(speech, capsys):
    assert cli.main(["train", "--loss", "ctc", "--steps", "1", "--json"]) == 0
    assert set(json.loads(capsys.readouterr().out)) == {
        "loss",
        "seed",
        "wer",
        "cer",
        "steps",
        "seconds",
    }
    assert cli.main(["train", "--loss", "ctc", "--steps", "1"]) == 0
    assert "joiner" not in capsys.readouterr().out


def test_sigma_reaches_the_checkpoint(speech, tmp_path):
    out = str(tmp_path / "model.pt")
    assert cli.main(["train", "--loss", "tdt", "--sigma", "0", "--steps", "1", "--out", out]) == 0
    assert speech.load_checkpoint(out).moves.sigma == 0


def test_the_help_names_every_recipe(speech, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["train", "--help"])
    out = capsys.readouterr().out
    assert all(name in out for name in speech.RECIPES)


@pytest.mark.slow
def test_default_training_meets_its_target(speech):
    result = run_python("-m", "rnnt_edu", "train", "--loss", "rnnt", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["wer"] <= 0.02


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--loss", "hinge"], "expected one of: rnnt"),
        (["--steps", "0"], "steps is 0"),
        (["--sigma", "0.1"], "the rnnt recipe has no setting sigma"),
        (["--loss", "tdt", "--sigma", "nan"], "sigma is nan"),
        (["--seed", "-1"], "seed is -1"),
        (["--out", "missing/model.pt"], "cannot write"),
        (["--out", "."], "cannot write"),
    ],
)
def test_bad_input_is_one_line_before_training(speech, arguments, message, capsys):
    assert cli.main(["train", *arguments]) == 1
    out, err = capsys.readouterr()
    (line,) = err.splitlines()  # no progress bar either
    assert message in line
    assert out == ""


@pytest.mark.parametrize("arguments", [[], ["fly"], ["train", "--steps", "many"], ["train", "-x"]])
def test_bad_usage_is_one_line(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("rnnt-edu")


@pytest.fixture
def launches(monkeypatch):
    """The options of each JupyterLab that would have started."""
    seen = []
    monkeypatch.setattr(lab, "_hand_over", lambda command, _: seen.append(command[3:]))
    return seen


def opening(folder, notebook):
    return [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{notebook}"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no root user")
@pytest.mark.parametrize(("user", "flags"), [(0, ["--allow-root"]), (1000, [])])
def test_lab_opens_the_checkout_and_allows_root_only_for_root(monkeypatch, launches, user, flags):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    cli.main(["lab", "--port", "8123"])
    tour = opening(Path(__file__).resolve().parents[2], "chapters/00_tour.ipynb")
    assert launches == [["--port", "8123", *tour, *flags]]


@pytest.mark.parametrize(
    "line",
    [
        "DIR --no-browser --port 8123",
        "--no-browser --port 8123 DIR",
        "--port 8123 --no-browser DIR",
        "--port=8123 DIR --ServerApp.ip 127.0.0.1 -y",
    ],
)
def test_lab_finds_the_folder_among_jupyterlabs_options(monkeypatch, tmp_path, launches, line):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["lab", "--allow-root", *line.split()]) == 0
    options = line.replace("DIR", "").split()
    assert launches == [["--allow-root", *options, *opening(tmp_path / "DIR", "00_tour.ipynb")]]


def test_lab_passes_on_jupyterlabs_exit_status():
    result = run_python("-m", "rnnt_edu", "lab", "--log-level")
    assert result.returncode == 2
    assert "log_level: expected one argument" in result.stderr


def test_lab_copies_the_book_once_without_the_assignments_solutions(tmp_path, launches, capsys):
    folder = tmp_path / "my book"
    assert cli.main(["lab", "--copy-only", str(folder)]) == 0
    chapters = {path.name for path in copying.CHAPTERS.glob("*.ipynb")}
    assert {path.name for path in folder.rglob("*.ipynb")} == chapters
    assert "copied" in capsys.readouterr().out
    (folder / "00_tour.ipynb").write_text("my notes")
    assert cli.main(["lab", str(folder), "--copy-only"]) == 0
    assert (folder / "00_tour.ipynb").read_text() == "my notes"
    assert capsys.readouterr() == ("", "")
    assert not launches


def test_lab_says_what_to_do_without_a_checkout(monkeypatch, capsys):
    monkeypatch.setattr(copying, "CHECKOUT", None)
    assert cli.main(["lab"]) == 1
    assert "rnnt-edu lab DIR" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--copy-only"], "needs a folder"),
        (["book", "--copy-only", "--port", "1"], "--port 1"),
        ([__file__], "is a file"),
        (["my", "book"], "got my and book"),
        ([str(copying.CHAPTERS), "--copy-only"], "the book's originals"),
    ],
)
def test_lab_names_a_bad_argument(monkeypatch, tmp_path, arguments, message, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["lab", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
