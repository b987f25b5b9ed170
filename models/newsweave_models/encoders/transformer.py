"""Sentence vectors from a sentence-transformers model, on ONNX Runtime and without torch."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from newsweave_models.arrays import Floats
from newsweave_models.encoders import bert_graph, hub
from newsweave_models.errors import ModelError

# ONNX Runtime reports usage to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

MAX_TOKENS = 128
"""Room for a headline and its lead, which say what happened. Time grows with every token."""

BATCH_TOKENS = 1024
"""Enough rows to keep the matrix products busy, with a few tens of megabytes in flight."""

Network = Callable[[NDArray[np.int64]], Floats]
"""From token ids (texts × tokens) to token vectors (texts × tokens × width)."""

_POOLERS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 1, np.arange(tokens.shape[1]) + 1),
    "lasttoken": lambda tokens: tokens[:, -1],
}
# Older models have a flag for each mode. The chosen ones are concatenated in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


class TransformerEncoder:
    """Turns texts into unit vectors with the model in `directory`."""

    dimensions: int

    def __init__(self, directory: Path) -> None:
        files = hub.files_in(directory)
        try:
            self._load(directory, files)
            self.dimensions = self._pooled(np.array(self._tokenise(["news"]))).shape[1]
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's and safetensors' errors have no narrower base.
            raise ModelError(
                f"The model in {directory} cannot be loaded ({type(error).__name__}: {error}). "
                "If its files are damaged, delete the model and fetch it again."
            ) from error

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return one unit row for each text. A row does not depend on the other texts."""
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        ids = self._tokenise(texts)
        for rows in _batches(ids):
            vectors[rows] = self._pooled(np.array([ids[row] for row in rows], np.int64))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _load(self, directory: Path, files: Sequence[str]) -> None:
        def settings(file: str) -> Any:
            return json.loads((directory / file).read_bytes()) if file in files else {}

        for module in settings(hub.MODULES):
            kind = module["type"].rpartition(".")[2]
            if kind not in ("Transformer", "Pooling", "Normalize"):
                raise ModelError(
                    f"The model in {directory} has a {kind} module, which is not supported. "
                    "Choose an encoder made of a transformer and pooling."
                )
        self._poolers = [_POOLERS[mode] for mode in _pooling_modes(settings(hub.POOLING))]

        inputs = settings(hub.INPUT_CONFIG)
        self._lower_case = inputs.get("do_lower_case", False)
        self._tokenizer = Tokenizer.from_file(str(directory / hub.TOKENIZER))
        self._tokenizer.no_padding()
        longest = min(inputs.get("max_seq_length") or MAX_TOKENS, MAX_TOKENS)
        self._tokenizer.enable_truncation(longest)

        if hub.ONNX in files:
            self._network = _exported(directory / hub.ONNX)
        else:
            self._network = _built(directory / hub.SAFETENSORS, settings(hub.CONFIG))

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        cased = [text.lower() if self._lower_case else text for text in texts]
        return [encoding.ids for encoding in self._tokenizer.encode_batch(cased)]

    def _pooled(self, ids: NDArray[np.int64]) -> Floats:
        tokens = self._network(ids)
        return np.hstack([pool(tokens) for pool in self._poolers])


def _batches(ids: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Group rows of equal length: no time goes on padding, and padding cannot move a result."""
    by_length = defaultdict(list)
    for row, tokens in enumerate(ids):
        by_length[len(tokens)].append(row)
    for length, rows in by_length.items():
        size = BATCH_TOKENS // length
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def _pooling_modes(config: Mapping[str, Any]) -> list[str]:
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)]
    modes = config.get("pooling_mode") or flagged or "mean"
    return [modes] if isinstance(modes, str) else list(modes)


def _exported(path: Path) -> Network:
    session = _session(path, {})
    wanted = [entry.name for entry in session.get_inputs()]
    output = [session.get_outputs()[0].name]

    def run(ids: NDArray[np.int64]) -> Floats:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(session.run(output, {name: inputs[name] for name in wanted})[0])

    return run


def _built(path: Path, config: Mapping[str, Any]) -> Network:
    checkpoint = bert_graph.Checkpoint(path, config)
    session = _session(*checkpoint.graph())
    return lambda ids: session.run(None, {bert_graph.INPUT: checkpoint.word_vectors(ids)})[0]


def _session(model: Path | bytes, weights: Mapping[str, Floats]) -> Any:
    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise spin on the cores that the rest of the pipeline needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # The session copies these, so they need only outlive its construction.
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
    if values:
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
