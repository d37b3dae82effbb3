"""What became of the points: in the log, and as the counts that a tool returns."""

from __future__ import annotations

import numpy as np

from ...core.base.arrays import Floats, Ints
from ...core.base.results import Reason, Status
from ...core.geometry.fitted import FittedLines
from ..framework import Job, catalogue, tr
from ..presentation.reasons import ACCOUNTS, PHRASES
from ..reading.points import PointSet


def summarize(job: Job, fitted: FittedLines, points: PointSet) -> None:
    counts = np.bincount(fitted.points.status, minlength=len(Status)).tolist()
    lines = fitted.lines
    job.count(catalogue.LINE_COUNT, len(fitted.geometry))
    job.count(catalogue.OUTLIER_COUNT, counts[Status.OUTLIER])
    job.count(catalogue.SKIPPED_COUNT, counts[Status.UNUSED] + points.skipped)
    summarize_noise(job, lines.noise, lines.n_points)
    if fitted.accounts is not None:
        _log_accounts(job, fitted, fitted.accounts)
    if not len(points.xy) or points.rows is None:
        return
    message = tr("Lines: {}. Points used: {}, outliers: {}, held: {}, duplicates: {}, on no line: {}.")
    job.log(message.format(len(fitted.geometry), *counts))
    for_reason = np.bincount(fitted.points.reason, minlength=len(Reason))
    for reason, phrase in PHRASES.items():
        if for_reason[reason]:
            job.log(f"{phrase}: {for_reason[reason]}.")
    if points.group is not None:
        lineless = np.flatnonzero(np.bincount(lines.group, minlength=points.group[-1] + 1) == 0)
        if len(lineless):
            names = points.group_names.values[lineless[:5]].tolist() if points.group_names else []
            shown = ", ".join("NULL" if name is None else str(name) for name in names)
            message = tr("Groups with too few distinct points for a line: {count}, such as {names}.")
            job.warn(message.format(count=len(lineless), names=shown))


def _log_accounts(job: Job, fitted: FittedLines, accounts: np.ndarray) -> None:
    """Say what the points were taken to be, and what follows from that."""
    total, lines = accounts.sum(axis=0), fitted.lines
    for account, phrase in ACCOUNTS.items():
        if total[account]:
            job.log(phrase.format(count=total[account]))
    if unknown := np.isnan(lines.noise).sum():
        message = tr("Lines whose points cannot tell their noise: {}. To smooth them all the same, give the noise.")
        job.log(message.format(unknown))
    tolerance = job.value(catalogue.TOLERANCE)
    if tolerance and (too_noisy := ((lines.max_offset > tolerance * 1.001) & (lines.noise > 0)).sum()):
        message = tr(
            "Lines whose points scatter more widely than the tolerance: {}. Keeping it would only add zigzags, so "
            "some points stay beyond it. A tolerance of {:.2g} m would hold them all."
        )
        job.warn(message.format(too_noisy, lines.max_offset.max()))


def summarize_noise(job: Job, noise: Floats, points: Ints, is_logged: bool = True) -> None:
    """Return the noise of the median point, from that of each line and its number of points."""
    known = np.flatnonzero(np.isfinite(noise))
    order = known[np.argsort(noise[known])]
    running = np.cumsum(points[order])
    median = float(noise[order[np.searchsorted(running, running[-1] / 2)]]) if len(known) else np.nan
    job.count(catalogue.ESTIMATED_NOISE, median)
    if len(known) and is_logged:
        is_given = job.value(catalogue.NOISE) is not None
        job.log((tr("Noise, as given: {:.3g} m.") if is_given else tr("Estimated noise: {:.3g} m.")).format(median))
