"""The trained weights, which `python -m training` writes."""

from functools import cache
from pathlib import Path

import numpy as np

from motemap.localization.learned.model import Weights

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
