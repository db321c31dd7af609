"""OpenVINO, imported without its telemetry, and sessions that use one stream a core."""

import sys
import threading
from typing import Any

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from tagger.arrays import Floats

# OpenVINO's model converter reports to an analytics service as soon as it is imported. The
# package does without the converter when that import fails, which this entry makes it do.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["Model", "Node", "Session", "floats", "integers", "ops", "ov"]

Model = ov.Model
Node = ov.Node


def floats(values: Floats | float) -> Node:
    return ops.constant(np.array(values, np.float32, order="C"))


def integers(values: Any) -> Node:
    return ops.constant(np.array(values, np.int64, order="C"))


class Session:
    """A compiled graph with a fixed batch size. Safe to call from several threads."""

    def __init__(self, model: Model, threads: int | None = None, precision: str = "") -> None:
        core = ov.Core()
        threads = threads or cpu_count()
        native = core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = {
            "INFERENCE_PRECISION_HINT": precision or ("bf16" if "BF16" in native else "f32"),
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": threads,
            # Pinned workers would all crowd on the first cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._batch = model.input().shape[0]
        self._queue = ov.AsyncInferQueue(core.compile_model(model, "CPU", settings), threads)
        self._lock = threading.Lock()

    def run(self, inputs: NDArray[Any]) -> Floats:
        """The graph's output for each row of `inputs`, at unit length."""
        count = len(inputs)
        # Every batch has the same shape, so that a row's result never depends on the others.
        padded = np.resize(inputs, (count + -count % self._batch, *inputs.shape[1:]))
        batches = np.split(padded, len(padded) // self._batch)
        outputs = {}

        def collect(request: ov.InferRequest, index: int) -> None:
            outputs[index] = request.get_output_tensor().data.copy()

        with self._lock:
            self._queue.set_callback(collect)
            try:
                for index, batch in enumerate(batches):
                    self._queue.start_async([batch], index)
            finally:
                self._queue.wait_all()
        rows = np.concatenate([outputs[index] for index in range(len(batches))])[:count]
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)
