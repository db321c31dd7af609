"""Finding a model's files: in the user's folder, in the Hugging Face cache, or on the hub."""

import hashlib
import logging
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagger.encoders import DEFAULT_ENCODER
from tagger.encoders.interface import EncoderError

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
WEIGHTS = "model.safetensors"
# SigLIP has the first, SigLIP 2 the second.
TOKENIZERS = ("spiece.model", "tokenizer.model")


class Pin(NamedTuple):
    revision: str
    weights_sha256: str


# A library knows its model by name, so other weights under that name would spoil its features.
PINS = {
    DEFAULT_ENCODER: Pin(
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    ),
    "google/siglip-base-patch16-224": Pin(
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    ),
}

# The hub's client reads this when it is imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

log = logging.getLogger(__name__)


class _NotServed(Exception):
    """The server answered that it has no such file or revision."""


def is_hub_name(spec: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", spec)) and not Path(spec).is_dir()


def missing_files(folder: Path) -> list[str]:
    missing = [name for name in (CONFIG, PREPROCESSOR, WEIGHTS) if not (folder / name).is_file()]
    if not any((folder / name).is_file() for name in TOKENIZERS):
        missing.append(" or ".join(TOKENIZERS))
    return missing


def locate(spec: str) -> Path:
    """The folder that holds the model. The network is used only if the cache lacks a file."""
    if is_hub_name(spec):
        return _from_hub(spec)
    folder = Path(spec).expanduser()
    if not folder.is_dir():
        raise EncoderError(f'{spec} is not a folder, a Hugging Face name or "classic".')
    return folder


def _from_hub(name: str) -> Path:
    pin = PINS.get(name)
    if pin and (folder := _cached(name, pin.revision)):
        return folder
    # Another program may have left a later revision there.
    if (folder := _cached(name, "main")) and _has_weights(folder, pin):
        return folder
    try:
        if pin:
            # Some mirrors serve only `main`.
            with suppress(_NotServed):
                return _download(name, pin.revision, pin)
        return _download(name, "main", pin)
    # The hub's errors come from several libraries, which change between its versions.
    except Exception as error:
        raise EncoderError(
            f"Could not download {name} from Hugging Face: {error}\n"
            'Without a network, name a folder that holds the model, or use "classic".'
        ) from error


def _cached(name: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(name, WEIGHTS, revision=revision)
    if isinstance(weights, str) and not missing_files(Path(weights).parent):
        return Path(weights).parent
    return None


def _download(name: str, revision: str, pin: Pin | None) -> Path:
    from filelock import FileLock

    # The small files come first, so that a model of another kind costs no gigabytes.
    folder = _fetch(name, revision, PREPROCESSOR).parent
    for tokenizer in TOKENIZERS:
        with suppress(_NotServed):
            _fetch(name, revision, tokenizer)
    if not any((folder / tokenizer).is_file() for tokenizer in TOKENIZERS):
        raise _NotServed(f"it has no {' or '.join(TOKENIZERS)}, so it is no SigLIP model.")
    with FileLock(folder / f"{WEIGHTS}.lock"):
        if not (folder / WEIGHTS).is_file():
            _remove_leftovers(folder)
            log.warning("Downloading %s, once.", name)
        _check(_fetch(name, revision, WEIGHTS), pin)
        # This comes last, so that the folder is complete only once its weights are checked.
        return _fetch(name, revision, CONFIG).parent


def _fetch(name: str, revision: str, file: str) -> Path:
    """File by file, since `snapshot_download` turns `main` into a commit and asks for that."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:
        # The client wraps an answer that lacks the hub's own headers, as a mirror's may.
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(answer, HfHubHTTPError) and answer.response.status_code in (400, 403, 404):
            raise _NotServed(answer) from error
        raise


def _remove_leftovers(folder: Path) -> None:
    """A killed download leaves up to gigabytes, which the hub's client never uses or removes."""
    for path in [*folder.parents[1].glob("blobs/*.incomplete"), folder / f"{WEIGHTS}.part"]:
        with suppress(OSError):
            path.unlink()


def _check(weights: Path, pin: Pin | None) -> None:
    digest = _sha256(weights)
    if _announced_sha256(weights) not in (None, digest):
        (weights.parent / weights.readlink()).unlink()
        weights.unlink()
        raise OSError(f"{WEIGHTS} arrived damaged, and was discarded. Try again.")
    # These are kept, or a worker would download the same wrong weights again and again.
    if pin and digest != pin.weights_sha256:
        raise OSError(
            f"{WEIGHTS} is not that of revision {pin.revision}. "
            f"To try again, delete {weights.parents[2]}."
        )


def _has_weights(folder: Path, pin: Pin | None) -> bool:
    weights = folder / WEIGHTS
    return not pin or pin.weights_sha256 == (_announced_sha256(weights) or _sha256(weights))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _announced_sha256(path: Path) -> str | None:
    """The cache links to a file named by the server's tag, which on the hub is its SHA-256."""
    tag = path.readlink().name if path.is_symlink() else ""
    return tag if re.fullmatch("[0-9a-f]{64}", tag) else None
