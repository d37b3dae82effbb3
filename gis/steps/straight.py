"""What the best-fit line and the detectors share."""

from __future__ import annotations

from ... import core
from ...core.straight import StraightLines
from ..framework import Job, tr
from ..framework.detection_parameters import AZIMUTH, LIMITS, MAX_GAP, MIN_LENGTH
from ..writing.columns import Column


def straight_columns(found: StraightLines) -> list[Column]:
    return [Column(name, getattr(found, name)) for name in ("azimuth", "azimuth_se", "signif")]


def detect_options(job: Job) -> core.DetectOptions:
    return core.DetectOptions(**{own.name.lower(): job.value(job.parameters[own.name]) for own in LIMITS})


def warn_of_nothing(job: Job) -> None:
    message = tr("No straight line was found, so the output is empty: nothing stands out from chance.")
    if job.value(MIN_LENGTH) or job.value(MAX_GAP) or job.value(AZIMUTH) is not None:
        message = tr("No straight line was found within the limits on length, gap and azimuth, so the output is empty.")
    job.warn(message)
