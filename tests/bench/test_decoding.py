import json

import pytest
import torch

from rnnt_edu.bench import decoding, decoding_peers
from rnnt_edu.cli.bench.decoding import print_rows

PATH = [1, 1, 0, 1, 2, 3, 3, 0]


def race():
    return decoding.ctc_race("tiny", (9 * torch.eye(4)[PATH]).log_softmax(1), 0, 4)


def test_the_peers_that_are_installed_read_the_same_text():
    ran = race()
    assert ran.entrants["rnnt_edu"]() == (1, 1, 2, 3)
    for peer in list(ran.entrants)[1:]:
        assert f"{peer} gives the same text" in ran.notes


def test_what_is_missing_is_named_and_left_out(monkeypatch, capsys):
    monkeypatch.setattr(decoding_peers, "find_peer", lambda name: None)
    monkeypatch.setattr(decoding, "PARAKEET", "nobody/nothing")
    monkeypatch.setitem(decoding.ROWS, "ctc", lambda: [race()])
    print_rows(["parakeet", "ctc"], 0, as_json=True)
    missing, alone = map(json.loads, capsys.readouterr().out.splitlines())
    assert not missing["milliseconds"] and "parakeet is left out: it needs" in missing["notes"][0]
    assert list(alone["milliseconds"]) == ["rnnt_edu"]
    assert "pyctcdecode is left out: it is not installed" in alone["notes"]


def test_an_unknown_row_is_refused():
    with pytest.raises(ValueError, match="expected some of"):
        print_rows(["rnnt"], 0, as_json=False)
