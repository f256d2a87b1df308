"""Finding a model's files, and refusing the wrong ones. The hub here is a folder and a mock."""

import hashlib
import json
import shutil
import tomllib

import httpx2
import huggingface_hub
import pytest
import torch
import transformers
from huggingface_hub import constants
from huggingface_hub.utils import _http
from safetensors.torch import load_file, save_file

from rnnt_edu import speech
from rnnt_edu.speech.adapters import EncoderFeatures
from tests.speech.adapters.tiny import noise, save_wav2vec2
from tests.test_imports import ROOT, run_python

COMMIT = "ab" * 20


def entry(file):
    oid = hashlib.sha1(file.read_bytes()).hexdigest()
    return {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": oid}


class Hub:
    """Answers the real client's requests for one model, "tiny/model"."""

    def __init__(self, folder):
        self.folder, self.online, self.asked = folder, True, []

    def __call__(self, request):
        self.asked.append(path := request.url.path)
        if not self.online:
            raise httpx2.ConnectError("no route")
        if "tiny/model" not in path:
            return httpx2.Response(401, headers={"X-Error-Code": "RepoNotFound"})
        if "/revision/" in path and not path.endswith(("main", COMMIT)):
            return httpx2.Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        if "/tree/" in path:
            return httpx2.Response(200, json=[entry(file) for file in self.folder.iterdir()])
        if path.startswith("/api/"):
            return httpx2.Response(200, json={"id": "tiny/model", "sha": COMMIT})
        file = self.folder / path.rpartition("/")[2]
        headers = {"X-Repo-Commit": COMMIT, "ETag": entry(file)["oid"]}
        return httpx2.Response(200, headers=headers, content=file.read_bytes())

    def fetched(self, name):
        return any(path.endswith(name) for path in self.asked)


@pytest.fixture
def folder(folders, tmp_path):
    return shutil.copytree(folders["wav2vec2"], tmp_path / "model")


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(_http.time, "sleep", lambda seconds: None)  # between retries
    hub = Hub(folder)
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=httpx2.MockTransport(hub)))
    yield hub
    huggingface_hub.set_client_factory(_http.default_client_factory)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def hears(name):
    model = speech.pretrained(name)
    return model.decode(model.feature_settings.features(noise(1))).text


def test_a_download_is_shown_and_then_needs_no_network(hub, folder, capsys):
    for name in "pytorch_model.bin", "tf_model.h5", "modeling.py":
        (folder / name).write_text("not needed")
    expected = hears(folder)
    assert not capsys.readouterr().err
    assert EncoderFeatures.find("tiny/model").revision == COMMIT
    assert not hub.fetched("model.safetensors")
    assert hears("tiny/model") == expected
    assert "model.safetensors: 100%" in capsys.readouterr().err
    assert not hub.fetched((".bin", ".h5", ".py"))
    hub.asked.clear()
    assert hears("tiny/model") == expected
    assert not hub.asked and not capsys.readouterr().err


def test_an_interrupted_download_is_finished_later(hub, folder):
    EncoderFeatures.find("tiny/model")
    hub.online = False
    with pytest.raises(OSError, match="cannot be downloaded from Hugging Face"):
        speech.pretrained("tiny/model")
    hub.online = True
    assert hears("tiny/model") == hears(folder)


def test_no_network(hub):
    hub.online = False
    with pytest.raises(OSError, match="tiny/model .* cannot be downloaded .*: no route"):
        speech.pretrained("tiny/model")


def test_an_unknown_name_or_revision(hub):
    with pytest.raises(OSError, match="is not a folder in .* no model of that name"):
        speech.pretrained("tiny/modle")
    with pytest.raises(OSError, match="has no revision v9"):
        speech.pretrained("tiny/model", revision="v9")


@pytest.mark.parametrize("name", ["./gone", "/gone/model", "~/gone", "a/b/c", "runs/a.pt", "rnn"])
def test_a_mistyped_path_is_not_sent_to_the_hub(hub, name):
    with pytest.raises(ValueError, match="neither a file nor a packaged model"):
        speech.pretrained(name)
    with pytest.raises(OSError, match="does not exist"):
        EncoderFeatures.find(name)
    assert not hub.asked


def test_another_kind_is_refused_before_its_weights_are_fetched(hub, folder):
    edit(folder / "config.json", model_type="whisper")
    with pytest.raises(ValueError, match="of type whisper; expected one of wav2vec2"):
        speech.pretrained("tiny/model")
    assert not hub.fetched("model.safetensors")


def test_an_encoder_alone_is_no_recogniser(tmp_path):
    with pytest.raises(ValueError, match="Wav2Vec2Model with no CTC layer"):
        speech.pretrained(save_wav2vec2(tmp_path, auto=transformers.AutoModel))


@pytest.mark.parametrize("kind", ["wav2vec2", "parakeet-tdt"])
@pytest.mark.parametrize("damage", ["remove", "halve"])
@pytest.mark.parametrize(
    "files, message",
    [
        ("config.json", "config.json"),
        ("*processor_config.json", "feature extractor"),
        ("vocab.json tokenizer.json", "tokenizer"),
        ("model.safetensors", "weights"),
    ],
)
def test_a_missing_or_damaged_file_is_named(folders, tmp_path, kind, damage, files, message):
    folder = shutil.copytree(folders[kind], tmp_path / "model")
    for path in [path for pattern in files.split() for path in folder.glob(pattern)]:
        contents = path.read_bytes()
        path.unlink() if damage == "remove" else path.write_bytes(contents[: len(contents) // 2])
    with pytest.raises((ValueError, OSError), match=f"(no|the) {message}"):
        speech.pretrained(folder)


def test_missing_weights_are_not_made_up(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["lm_head.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(ValueError, match="lacks 1 of its weights, such as lm_head.weight"):
        speech.pretrained(folder)


def test_a_folder_is_pinned_to_its_place_and_its_weights(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    front_end = EncoderFeatures.find("model", layer=1)
    monkeypatch.chdir(folder)
    save_wav2vec2(folder, conv_bias=True)
    with pytest.raises(ValueError, match="have changed"):
        front_end.features(noise(1))


def test_a_repositorys_code_is_not_run(hub, folder, tmp_path):
    expected, mark = hears(folder), tmp_path / "ran"
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "own.py").write_text(f"open({str(mark)!r}, 'w')")
    own = dict.fromkeys(["AutoConfig", "AutoModelForCTC", "AutoFeatureExtractor"], "own.Class")
    edit(copy / "config.json", auto_map=own, attn_implementation="tiny/kernel")
    edit(copy / "preprocessor_config.json", auto_map=own)
    edit(copy / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.Class", None]})
    assert hears(copy) == expected
    assert not mark.exists()


def test_pickled_weights_are_read_only_as_tensors(hub, folder, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    expected, weights = hears(folder), load_file(folder / "model.safetensors")
    (folder / "model.safetensors").unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    assert hears("tiny/model") == expected
    torch.save(weights | {"extra": MakesFolder()}, folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match="holds more than tensors"):
        speech.pretrained(folder)
    assert not (tmp_path / "ran").exists()


def test_an_old_transformers_is_refused_with_the_extras_own_bound(folder, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    monkeypatch.setattr("rnnt_edu.speech.adapters.hub.version", lambda _: "4.57.0")
    with pytest.raises(ImportError, match=project["optional-dependencies"]["pretrained"][0]):
        speech.pretrained(folder)


def test_the_default_install_works_and_says_how_to_get_the_extra():
    script = """
from rnnt_edu import speech
from rnnt_edu.cli import main
print(speech.pretrained("rnnt").decode(speech.DigitStrings().held_out[0].features).text)
print(speech.adapters.EncoderFeatures("a/b", "c", 1, 16000, 8, 320, 400).frame_seconds)
sys.stderr = sys.stdout
print(main(["transcribe", "facebook/wav2vec2-base-960h", "talk.wav"]))
"""
    without = "transformers huggingface_hub tokenizers safetensors"
    text, seconds, message, status = run_python(script, without=without).splitlines()
    assert (text, seconds, status) == (speech.DigitStrings().held_out[0].text, "0.02", "1")
    assert 'pip install ".[pretrained]"' in message
