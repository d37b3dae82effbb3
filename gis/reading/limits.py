"""The inputs that a run does not take on: those that are too large, or damaged."""

import numpy as np

from ...core.base.errors import InputError
from ..framework import tr

MAX_VERTICES = 50_000_000
MIN_BYTES_PER_VERTEX = 150  # no algorithm gets by with less


def check_size(vertices: int, name: str) -> None:
    if vertices > MAX_VERTICES:
        message = tr(
            "{name} has more than {limit:,} points, the limit. Run it in parts, such as one selection at a time."
        )
        raise InputError(message.format(name=name, limit=MAX_VERTICES))
    # Memory that is never touched costs nothing, but under a cap it raises MemoryError now, not after the reading.
    np.empty(max(vertices, 0) * MIN_BYTES_PER_VERTEX, np.uint8)


def damaged(reason: object) -> InputError:
    return InputError(tr("The input is damaged: {reason}").format(reason=reason))
