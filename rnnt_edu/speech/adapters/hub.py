"""From a model's name or folder to its files on this machine, at one fixed revision."""

import hashlib
import os
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from tqdm import tqdm

SETTINGS = "*.json"
WEIGHTS = (
    "model*.safetensors",
    "pytorch_model*.bin",
)  # the second is fetched only for want of the first


def require_extra() -> None:
    if not find_spec("transformers"):
        raise ModuleNotFoundError(
            "Hugging Face models need the `pretrained` extra; in rnnt_edu's source folder, "
            'run: pip install ".[pretrained]"',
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
        folder = _download(str(name), revision, SETTINGS)
    elif not (folder := Path(name)).is_dir():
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
        if any(_download(name, revision, pattern).glob(pattern)):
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
            total = hashlib.sha256()
            for path in paths:
                with path.open("rb") as file:
                    total.update(hashlib.file_digest(file, "sha256").digest())
            return total.hexdigest()[:40]
    raise FileNotFoundError(f"found no weights in {folder}; expected {' or '.join(WEIGHTS)}")


def _download(name: str, revision: str | None, pattern: str) -> Path:
    """The cache's folder, with the files that match. What is there already needs no network."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=pattern,
                ignore_patterns="*/*",
                local_files_only=offline,
                tqdm_class=tqdm,  # type: ignore[arg-type]  # not a widget, which needs the kernel
            )
        )

    with suppress(errors.CachedRepoTreeNotFoundError, errors.LocalEntryNotFoundError):
        # Without the list of its files, an interrupted download would pass for a whole one.
        get_cached_repo_tree(name, revision=revision)
        return snapshot(offline=True)
    try:
        return snapshot(offline=False)
    except (errors.HfHubHTTPError, errors.LocalEntryNotFoundError) as error:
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
