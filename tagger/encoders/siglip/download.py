"""Finding a model's files: in the user's folder, in the Hugging Face cache, or on the hub."""

import re
from pathlib import Path

from tagger.encoders.interface import EncoderError

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
WEIGHTS = "model.safetensors"
# SigLIP has the first, SigLIP 2 the second.
TOKENIZERS = ("spiece.model", "tokenizer.model")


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

    small = [CONFIG, PREPROCESSOR, *TOKENIZERS]
    try:
        # The small files come first, so that a model of another kind costs no gigabytes.
        folder = Path(snapshot_download(name, allow_patterns=small))
        if missing_files(folder) in ([], [WEIGHTS]):
            folder = Path(snapshot_download(name, allow_patterns=[*small, WEIGHTS]))
    # The hub's errors come from several libraries, which change between its versions.
    except Exception as error:
        raise EncoderError(
            f"Could not download {name} from Hugging Face: {error}\n"
            'Without a network, name a folder that holds the model, or use "classic".'
        ) from error
    return folder
