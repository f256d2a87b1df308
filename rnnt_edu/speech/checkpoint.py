"""Saving and loading models. A checkpoint holds only tensors and plain values, never code."""

import io
import pickle
import zipfile
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from .adapters import EncoderFeatures, Pretrained, is_model_name, load_pretrained
from .corpora.drafts import write_whole
from .corpora.features import FeatureSettings, FrontEnd
from .corpora.pieces import WordPieces
from .corpora.projection import ProjectedFeatures
from .corpora.vocabulary import Vocabulary
from .models.recogniser import Recogniser
from .recipes import PRETRAINED, find_recipe

FORMAT = "rnnt_edu checkpoint"
VERSION = 2
MODELS_FOLDER = Path(__file__).parent / "data" / "models"


class CheckpointError(ValueError):
    """A file that this version of the package cannot load as a model."""


def save_checkpoint(
    model: Recogniser, path: str | Path, *, dtype: torch.dtype = torch.float32
) -> None:
    """Write `model` with weights of `dtype`. A failure leaves any earlier file at `path` intact."""
    if isinstance(model, Pretrained):
        raise CheckpointError(
            "a checkpoint holds only this package's own models; "
            f"load this one again with speech.pretrained({model.source!r})"
        )
    path = Path(path)
    check_writable(path)
    parts = _store_vocabulary(model.vocabulary) | _store_front_end(model.feature_settings)
    settings = asdict(model.settings)
    if not model.settings.fused:
        del settings["fused"]  # which format 1 does not have
    contents = {
        "format": FORMAT,
        # The first release can then open whatever it has the means to run.
        "version": 2 if {"pieces", "encoder", "fused"} & {*parts, *settings} else 1,
        "loss": model.name,
        "settings": settings,
        **parts,
        "weights": {
            name: tensor.to("cpu", dtype if tensor.is_floating_point() else tensor.dtype)
            for name, tensor in model.state_dict().items()
        },
    }
    torch.save(contents, archive := io.BytesIO())  # torch's own writer hides why a disk refuses
    try:
        write_whole(path, archive.getbuffer())
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error


def check_writable(path: str | Path) -> None:
    """Raise an `OSError` now if `save_checkpoint` could not write to `path` later."""
    path = Path(path)
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".saving-") as folder:
            (Path(folder) / path.name).touch()
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
    if path.exists() and not path.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device, not a file")


def load_checkpoint(path: str | Path) -> Recogniser:
    """The saved model, in float32 on the CPU and in evaluation mode."""
    contents = _read(Path(path))
    try:
        recipe = find_recipe(contents["loss"])
        # Building a model draws initial weights, which should not move the caller's generator.
        with torch.random.fork_rng(devices=[]):
            model = recipe(
                _restore_vocabulary(contents),
                settings=recipe.settings_type(**contents["settings"]),
                feature_settings=_restore_front_end(contents),
            )
        model.load_state_dict(contents["weights"])
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = (
            f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
        )
        raise CheckpointError(f"{path} does not describe a usable model: {cause}") from error
    return model.eval()


def pretrained(loss: str | Path = "rnnt", *, revision: str | None = None) -> Recogniser:
    """A packaged model by its key in `PRETRAINED`, or a Hugging Face model by its name or folder.

    `revision` chooses a branch, a tag or a commit on Hugging Face.
    """
    if loss in PRETRAINED:
        return load_checkpoint(MODELS_FOLDER / f"{loss}.pt")
    if is_model_name(loss):
        return load_pretrained(loss, revision)
    if Path(loss).is_file():
        raise ValueError(f"{loss} is a file; give a model's folder, or use load_checkpoint")
    raise ValueError(
        f"{loss} is neither a file nor a packaged model; expected one of {', '.join(PRETRAINED)}, "
        "a model's folder, or a name on Hugging Face such as facebook/wav2vec2-base-960h"
    )


def _store_vocabulary(vocabulary: Vocabulary) -> dict[str, Any]:
    pieces = {"pieces": vocabulary.pieces} if isinstance(vocabulary, WordPieces) else {}
    return {"vocabulary": vocabulary.characters, **pieces}


def _restore_vocabulary(contents: dict[str, Any]) -> Vocabulary:
    if "pieces" in contents:
        return WordPieces(contents["vocabulary"], tuple(contents["pieces"]))
    return Vocabulary(contents["vocabulary"])


def _store_front_end(front_end: FrontEnd) -> dict[str, Any]:
    match front_end:
        case FeatureSettings():
            return {"feature_settings": asdict(front_end)}
        case ProjectedFeatures(encoder=EncoderFeatures() as encoder):
            tensors = {"mean": front_end.mean.half(), "projection": front_end.projection.half()}
            return {"encoder": asdict(encoder), **tensors}
    raise TypeError(f"a checkpoint cannot hold a front end of type {type(front_end).__name__}")


def _restore_front_end(contents: dict[str, Any]) -> FrontEnd:
    if "encoder" in contents:
        tensors = (torch.as_tensor(contents[name]).float() for name in ("mean", "projection"))
        return ProjectedFeatures(EncoderFeatures(**contents["encoder"]), *tensors)
    return FeatureSettings(**contents["feature_settings"])


def _read(path: Path) -> dict[str, Any]:
    """The file's contents, once it is known to be a whole checkpoint of a version we can read."""
    _check_archive(path)
    try:
        contents = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError) as error:
        raise CheckpointError(f"{path} is not an {FORMAT}") from error
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise CheckpointError(f"{path} is not an {FORMAT}")
    version = contents.get("version")
    if not isinstance(version, int) or version < 1:
        raise CheckpointError(f"{path} has no valid format version")
    if version > VERSION:
        raise CheckpointError(
            f"{path} has format version {version}, newer than {VERSION}; upgrade rnnt_edu"
        )
    return contents


def _check_archive(path: Path) -> None:
    """torch.save writes a zip archive with checksums, but torch.load does not verify them."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise CheckpointError(f"{path} is not an {FORMAT}")
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"wrong checksum for {damaged}")
    except zipfile.BadZipFile as error:
        raise CheckpointError(f"{path} is truncated or damaged") from error
