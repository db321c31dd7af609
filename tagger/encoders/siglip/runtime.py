"""ONNX Runtime without its telemetry, on one core for each input."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from tagger.arrays import Floats

# The official builds report to Microsoft unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# On Windows the variable has no effect.
onnxruntime.disable_telemetry_events()

__all__ = ["Session", "onnxruntime"]


class Session:
    """Safe to call from several threads."""

    def __init__(self, graph: bytes, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        # Cores that take a photo each never wait for one another, as they do when they share one.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._threads = threads or cpu_count()

    def run(self, inputs: Iterable[NDArray[Any]]) -> Iterator[Floats]:
        """The graph's vectors for each input, at unit length and in order."""
        with ThreadPoolExecutor(self._threads) as pool:
            yield from pool.map(self._run, inputs)

    def _run(self, values: NDArray[Any]) -> Floats:
        [vectors] = self._session.run(None, {"input": values})
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
