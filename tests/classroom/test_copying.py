import pytest

from rnnt_edu.classroom.copying import RECORD, copy_files


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != RECORD}


def test_a_later_release_only_adds_what_is_missing(tmp_path):
    copy_files({"edited": b"old", "unedited": b"old", "deleted": b"old"}, tmp_path)
    (tmp_path / "edited").write_bytes(b"mine")
    (tmp_path / "own").write_bytes(b"mine")
    (tmp_path / "deleted").unlink()
    later = dict.fromkeys(["edited", "unedited", "deleted", "own"], b"new")
    for _ in range(2):
        copied = copy_files(later, tmp_path)
        assert {"edited", "own"} <= set(copied.kept)
        assert contents(tmp_path) == {
            "edited": b"mine",
            "own": b"mine",
            "unedited": b"old",
            "deleted": b"new",
        }


@pytest.mark.parametrize(("record", "message"), [('{"format": 2}', "upgrade"), ("[", "damaged")])
def test_an_unreadable_record_stops_before_any_copy(tmp_path, record, message):
    (tmp_path / RECORD).write_text(record)
    with pytest.raises(ValueError, match=message):
        copy_files({"chapter": b"new"}, tmp_path)
    assert contents(tmp_path) == {}
