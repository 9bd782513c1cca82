"""Cuts that part numbers just as scikit-learn does, which first rounds them to float32."""

import numpy as np

from hornbeam.arrays import Floats

LARGEST = np.nextafter(np.finfo(np.float32).max, 0)  # that has another above it


def float32_cuts(thresholds: Floats) -> Floats:
    """For each threshold, the greatest number that is no greater than it once rounded."""
    near = thresholds.clip(-LARGEST, LARGEST).astype(np.float32)
    below = np.where(near > thresholds, np.nextafter(near, -np.inf), near)
    middle = below.astype(np.float64) / 2 + np.nextafter(below, np.inf).astype(np.float64) / 2
    return np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))


def float32_sides(cut: float) -> tuple[np.float32, np.float32] | None:
    """The two neighbours that such a cut lies between; None for any other number."""
    if not abs(cut) <= float(LARGEST):
        return None
    below, above = np.float32(cut), np.float32(np.nextafter(cut, np.inf))
    return None if below == above else (below, above)
