"""Finds a sentence-transformers model's files, downloading them from Hugging Face only once."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, get_cached_repo_tree, list_repo_files, snapshot_download
from huggingface_hub.errors import CachedRepoTreeNotFoundError, LocalEntryNotFoundError

from newsweave_models.errors import ModelError

# The environment variable is read once, on import, which may have happened already.
constants.HF_HUB_DISABLE_TELEMETRY = True

ONNX = "onnx/model.onnx"
SAFETENSORS = "model.safetensors"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
MODULES = "modules.json"
POOLING = "1_Pooling/config.json"
INPUT_CONFIG = "sentence_bert_config.json"

# An ONNX file cannot exceed 2 GB, so large models keep their tensors beside it.
_ONNX_TENSORS = "onnx/model.onnx_data"
_SETTINGS = (TOKENIZER, CONFIG, MODULES, POOLING, INPUT_CONFIG)


def fetch(name: str, folder: Path | None, revision: str | None = None) -> Path:
    """Return the directory with the files of `name`, a local directory or a Hugging Face name.

    Downloads go under `folder`, or else into the Hugging Face cache. A model that is all there
    is returned without touching the network.
    """
    if (directory := Path(name).expanduser()).is_dir():
        return directory

    def snapshot(listing: Collection[str], *, offline: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                cache_dir=folder,
                allow_patterns=_needed(name, listing),
                local_files_only=offline,
            )
        )

    try:
        # The client keeps the repository's listing and checks the files on disk against it,
        # which is how an interrupted download is told from a complete one.
        with suppress(CachedRepoTreeNotFoundError, LocalEntryNotFoundError):
            known = get_cached_repo_tree(name, revision=revision, cache_dir=folder)
            return snapshot([file.path for file in known], offline=True)
        return snapshot(list_repo_files(name, revision=revision), offline=False)
    except ModelError:
        raise
    except Exception as error:  # The client lets its transport's errors through, with no one base.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"The model {name} is not a directory, is not complete in "
            f"{folder or constants.HF_HUB_CACHE} and could not be downloaded: {cause}\n"
            f"Check the name. To work offline, run `newsweave models fetch --encoder {name} "
            "--models DIR` on a connected machine, copy DIR here and pass `--models DIR`."
        ) from error


def files_in(directory: Path) -> list[str]:
    """Name the files in `directory` that an encoder runs on, the weights first."""
    candidates = (ONNX, _ONNX_TENSORS, SAFETENSORS, *_SETTINGS)
    return _needed(str(directory), [file for file in candidates if (directory / file).is_file()])


def _needed(name: str, listing: Collection[str]) -> list[str]:
    weights = (ONNX, _ONNX_TENSORS) if ONNX in listing else (SAFETENSORS,)
    if missing := [file for file in (weights[0], TOKENIZER, CONFIG) if file not in listing]:
        raise ModelError(
            f"The model {name} has no {' or '.join(missing)}. Choose an encoder that has "
            f"{TOKENIZER}, {CONFIG} and either {ONNX} or {SAFETENSORS}."
        )
    return [file for file in (*weights, *_SETTINGS) if file in listing]
