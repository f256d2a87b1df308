import pytest

from tests.speech.adapters.tiny import save_parakeet, save_wav2vec2


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """A tiny model of each kind. A test that changes one copies it first."""
    new = tmp_path_factory.mktemp
    return {
        "wav2vec2": save_wav2vec2(new("wav2vec2")),
        "parakeet-ctc": save_parakeet(new("parakeet-ctc"), "ctc"),
        "parakeet-tdt": save_parakeet(new("parakeet-tdt"), "tdt"),
    }
