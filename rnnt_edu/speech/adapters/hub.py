"""From a model's name or folder to its files on this machine, at one fixed revision."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from packaging.version import Version
from tqdm import tqdm

TRANSFORMERS = "5.27.1"  # the oldest that will do
WEIGHTS = "model*.safetensors", "pytorch_model*.bin"  # the first kind that a model has is used


def require_extra() -> None:
    """Colab, for one, brings a transformers of its own, which may be too old."""
    if not find_spec("transformers") or Version(version("transformers")) < Version(TRANSFORMERS):
        raise ModuleNotFoundError(
            'Hugging Face models need the `pretrained` extra: run pip install ".[pretrained]" '
            f'in the clone, or pip install "transformers>={TRANSFORMERS}" anywhere',
            name="transformers",
        )


def is_model_name(name: str | Path) -> bool:
    """Whether `name` is a folder, or has the form OWNER/MODEL of a name on the hub."""
    return Path(name).expanduser().is_dir() or _is_hub_name(name)


def pin(name: str | Path, revision: str | None) -> tuple[str, str]:
    """A name that works from any folder, and a revision that always means the same weights.

    That is a commit on the hub, or the hash of a folder's weights.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return str(name), settings_folder(name, revision).name
    name = str(folder.resolve())
    return name, revision or _hash_weights(settings_folder(name, None))


def settings_folder(name: str | Path, revision: str | None) -> Path:
    """A folder with the model's small files, which tell its kind before any weights are fetched."""
    require_extra()
    if _is_hub_name(name) and not Path(name).is_dir():
        folder = _download_settings(str(name), revision)
    elif not (folder := Path(name).expanduser()).is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise FileNotFoundError(
            f"{name} {cause}; expected a model's folder, or a name like facebook/wav2vec2-base-960h"
        )
    if not (folder / "config.json").is_file():
        raise ValueError(f"{name} has no config.json, so it is not a transformers model")
    return folder


def weights_folder(name: str, revision: str) -> Path:
    """A folder with all that the model needs, for a name and a revision from `pin`."""
    folder = settings_folder(name, revision)
    if Path(name).is_absolute():
        if _hash_weights(folder) != revision:
            raise ValueError(f"the weights in {name} have changed; expected revision {revision}")
        return folder
    for pattern in WEIGHTS:
        _download_weights(name, revision, pattern)
        if any(folder.glob(pattern)):
            return folder
    raise FileNotFoundError(f"found no weights for {name}; expected {' or '.join(WEIGHTS)}")


def _is_hub_name(name: str | Path) -> bool:
    """models/tdt.pt is a mistyped path, and is not sent to the hub."""
    return (
        isinstance(name, str)
        and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) is not None
        and not name.endswith((".pt", ".pth", ".bin", ".safetensors", ".json"))
    )


def _hash_weights(folder: Path) -> str:
    for pattern in WEIGHTS:
        if paths := sorted(folder.glob(pattern)):
            digests = (
                _digest(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths
            )
            return hashlib.sha256(b"".join(digests)).hexdigest()[:40]
    raise FileNotFoundError(f"found no weights in {folder}; expected {' or '.join(WEIGHTS)}")


@cache
def _digest(path: Path, *_signs_of_change: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _NoBar(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["disable"] = True
        super().__init__(*arguments, **options)


def _download_settings(name: str, revision: str | None) -> Path:
    """The model's folder in the cache. What is there already needs no network."""
    from huggingface_hub import errors, snapshot_download

    only: dict[str, Any] = {"allow_patterns": "*.json", "ignore_patterns": "*/*"}
    with _explained(name, revision):
        # Without the list of its files, an interrupted download would pass for a whole one.
        if _listed_files(name, revision):
            with suppress(errors.LocalEntryNotFoundError):
                return Path(
                    snapshot_download(name, revision=revision, local_files_only=True, **only)
                )
        only["tqdm_class"] = _NoBar
        return Path(snapshot_download(name, revision=revision, **only))


def _download_weights(name: str, revision: str, pattern: str) -> None:
    from huggingface_hub import hf_hub_download

    bar: Any = tqdm  # the default is a widget, which needs the kernel
    for file in fnmatch.filter(_listed_files(name, revision), pattern):
        if "/" not in file:
            with _explained(name, revision):
                hf_hub_download(name, file, revision=revision, tqdm_class=bar)


def _listed_files(name: str, revision: str | None) -> list[str]:
    """The repository's files, as the cache noted them at the first download."""
    from huggingface_hub import errors, get_cached_repo_tree

    with suppress(errors.CachedRepoTreeNotFoundError):
        return [file.path for file in get_cached_repo_tree(name, revision=revision)]
    return []


@contextmanager
def _explained(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's own, its HTTP client's, or the disk's
        raise OSError(_explain(name, revision, error)) from error


def _explain(name: str, revision: str | None, error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.RevisionNotFoundError):
        return f"{name} has no revision {revision} on Hugging Face"
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated: accept its terms on Hugging Face, then run `hf auth login`"
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    start = f"{name} is not a folder in {os.getcwd()}, and"
    if response is not None and response.status_code in (401, 403, 404):
        return f"{start} Hugging Face offers no model of that name"
    return f"{start} cannot be downloaded from Hugging Face: {error.__cause__ or error}"
