"""`align` on tiny Hugging Face models, whose features are no MFCCs."""

import json
from itertools import pairwise

import pytest

from rnnt_edu import cli
from rnnt_edu.speech.measuring import alignment
from tests.speech.adapters.conftest import folders
from tests.speech.adapters.tiny import noise
from tests.speech.sound_files import encode

__all__ = ["folders"]  # a fixture


@pytest.mark.parametrize(
    ("kind", "seconds", "spelled", "exact"),
    [
        ("wav2vec2", 2, "AB CAB A'B", True),
        ("parakeet-ctc", 2, " ab cab ab.", True),
        ("parakeet-tdt", 40, " ab cab ab.", False),
    ],
)
def test_typed_words_are_timed(
    folders, tmp_path, monkeypatch, capsys, kind, seconds, spelled, exact
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(alignment, "MAX_VALUES", 0)
    (tmp_path / "a.wav").write_bytes(encode(noise(seconds), 16000))
    assert (
        cli.main(["align", str(folders[kind]), "a.wav", "--json", "--text", "Ab, “cab” a’b."]) == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert ("".join(report["label_spellings"]), report["exact"]) == (spelled, exact)
    assert [word["text"] for word in report["words"]] == ["Ab,", "“cab”", "a’b."]
    edges = [word[side] for word in report["words"] for side in ("start", "end")]
    assert all(a <= b for a, b in pairwise([0, *edges, seconds]))
    assert (tmp_path / "a.png").stat().st_size
