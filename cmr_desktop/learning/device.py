"""Where the arithmetic runs: numpy on the processor, or torch on a graphics card.

Training calls only functions that the two libraries spell alike, so it is written once.
"""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

Array = Any  # a numpy array or a torch tensor

# Below this many multiplications a step, launching kernels takes longer than numpy's whole step.
GPU_WORTHWHILE = 30_000_000


@dataclass(frozen=True)
class Device:
    library: Any = np
    name: str = "cpu"

    def put(self, array: np.ndarray) -> Array:
        """A float32 copy on this device."""
        return self.library.asarray(np.array(array, np.float32, order="C"), device=self.name)

    def get(self, array: Array) -> np.ndarray:
        return np.array(array if self.library is np else array.cpu().numpy())


def device_for(multiplications: int) -> Device:
    """Decided by the size of a step and never by a timing, so that a rerun gives the same map."""
    if multiplications >= GPU_WORTHWHILE and _torch_has_gpu_support():
        import torch

        if torch.cuda.is_available():
            return Device(torch, "cuda")
    return Device()


def _torch_has_gpu_support() -> bool:
    # Importing torch takes seconds, which a build without CUDA would waste.
    spec = find_spec("torch")
    return bool(spec and spec.origin and any(Path(spec.origin).parent.glob("lib/*torch_cuda*")))
