"""Finding a model's files: in the user's folder, in the Hugging Face cache, or on the hub."""

import hashlib
import logging
import os
import re
from pathlib import Path

from tagger.encoders.interface import EncoderError

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
WEIGHTS = "model.safetensors"
# SigLIP has the first, SigLIP 2 the second.
TOKENIZERS = ("spiece.model", "tokenizer.model")

# The hub's client reads this when it is imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

log = logging.getLogger(__name__)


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
        return _cached(spec) or _download(spec)
    folder = Path(spec).expanduser()
    if not folder.is_dir():
        raise EncoderError(f'{spec} is not a folder, a Hugging Face name or "classic".')
    return folder


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(name, WEIGHTS)
    if isinstance(weights, str) and not missing_files(Path(weights).parent):
        return Path(weights).parent
    return None


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # The small files come first, so that a model of another kind costs no gigabytes.
        folder = Path(snapshot_download(name, allow_patterns=[CONFIG, PREPROCESSOR, *TOKENIZERS]))
        if missing_files(folder) == [WEIGHTS]:
            _download_weights(name, folder)
    # The hub's errors come from several libraries, which change between its versions.
    except Exception as error:
        raise EncoderError(
            f"Could not download {name} from Hugging Face: {error}\n"
            'Without a network, name a folder that holds the model, or use "classic".'
        ) from error
    return folder


def _download_weights(name: str, snapshot: Path) -> None:
    """Goes on where an earlier process stopped. The hub's client alone would start again."""
    from filelock import FileLock
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    url = hf_hub_url(name, WEIGHTS, revision=snapshot.name)
    part = snapshot / f"{WEIGHTS}.part"
    with FileLock(snapshot / f"{WEIGHTS}.lock"):
        if (snapshot / WEIGHTS).is_file():
            return
        published = get_hf_file_metadata(url)
        log.warning("Downloading %s (%d MB), once.", name, (published.size or 0) / 1e6)
        with part.open("a+b") as file:
            headers, size = build_hf_headers(), published.size
            http_get(url, file, resume_size=file.tell(), headers=headers, expected_size=size)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        # The hub tags large files with their SHA-256. A mirror may use tags of its own.
        if len(published.etag or "") == len(digest) and published.etag != digest:
            part.unlink()
            raise OSError(f"{WEIGHTS} arrived damaged, and was discarded. Try again.")
        part.replace(snapshot / WEIGHTS)
