"""The likeliest way through a window of points, of which some are blunders.

A traveller goes on at a steady pace, and now and then turns a corner. Each point is reached by the cheapest of the ways
that ended on one of the points before it (Viterbi), and each way carries its own Kalman filter of its course. Costs
are minus twice a log likelihood, and lengths are in units of the window's noise.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..base import runs
from ..base.arrays import Bools, Floats, Ints, Points

CORE, MARGIN = 16, 8  # points that a window judges, and that it sees on each side of those
BATCH = 1500  # windows that fit the cache together
FINEST = 1 / 12  # of the pace, the least noise; or every step of a sparse survey would be a corner
SMALL, FAR = 1e-9, 1e6
HELD = 1e3  # the toll of a point that must not be skipped
STEPS = np.arange(8, 0, -1, dtype=np.float32)[:, None]  # back to each point that a way may come from
START = 10.0  # for the first point of a way
CORNER = 7.0  # one step in thirty
TURN = 1.2  # variance of a corner's angle
NEW_COURSE = 0.1  # variance of the angle just after a corner, which lies anywhere between two points
WAVERING = 0.03**2  # variance that each step adds to the angle
SHORTENING = 0.95  # the chord round a corner, over the way

# The cost of going so far in so many steps, between two points whose variances add up to so much.
Stride = Callable[[Floats, Floats, Floats], Floats]


class Windows(NamedTuple):
    """(rows, windows) indices of points, one window in each column."""

    at: Ints
    is_inside: Bools  # false beyond the ends of the run, where the end is repeated
    is_judged: Bools

    @classmethod
    def around(cls, start: Ints, end: Ints, offsets: Ints) -> Windows:
        """The windows that judge the points from each `start` up to its `end`."""
        first, last = runs.bounds_at(start, offsets)
        last = np.minimum(last, end + MARGIN - 1)
        wanted = start + np.arange(-MARGIN, (end - start).max() + MARGIN)[:, None]
        return cls(
            np.clip(wanted, first, last), (wanted >= first) & (wanted <= last), (wanted >= start) & (wanted < end)
        )


class _Course(NamedTuple):
    """The filter of a way as it leaves a point. Only the errors across the course are tracked."""

    place: Points
    heading: Points
    place_variance: Floats
    covariance: Floats
    angle_variance: Floats


class Costs(NamedTuple):
    toll: Floats  # (rows, windows) or (windows,) for skipping a point
    stride: Stride
    corner: Floats | float = CORNER
    leap: float = np.inf  # no step costs more


def skipped(windows: Windows, points: Points, variance: Floats, pace: Floats, costs: Costs) -> Bools:
    """For the judged points of one window after another, whether the likeliest way leaves them out.

    It may start late and end early.
    """
    toll, stride, corner, leap = costs
    # Single precision is twice as fast, and enough about a nearby origin.
    toll, variance, pace = (x.astype(np.float32) for x in (np.where(windows.is_inside, toll, -np.inf), variance, pace))
    points = (np.clip(points.real, -FAR, FAR) + 1j * np.clip(points.imag, -FAR, FAR)).astype(np.complex64)
    # A way that sets out has no course to judge by, so the start of a run is approached from within.
    is_backward = ~windows.is_inside[0]
    toll, points, variance = (np.where(is_backward, rows[::-1], rows) for rows in (toll, points, variance))
    size, count = points.shape
    columns, previous = np.arange(count), np.full((size, count), -1)
    # Earning each toll for a visit comes to the same as paying it for a skip.
    cost = START - toll
    courses = _Course(points.copy(), np.ones_like(points), variance.copy(), *np.zeros((2, size, count), np.float32))
    for row in range(1, size):
        known, steps = slice(max(row - len(STEPS), 0), row), STEPS[-row:]
        seen, has_course = (points[row] - courses.place[known]) * courses.heading[known].conj(), previous[known] >= 0
        length, both = np.abs(seen), variance[known] + variance[row]
        ahead = _carried_on(_Course._make(column[known] for column in courses), length, length / pace)
        across = ahead.place_variance + variance[row]
        straight = stride(seen.real, steps, both) + seen.imag**2 / across + np.log(across)
        straight[~has_course] = np.inf
        # The angle's square, near enough, without an arc tangent.
        versine = 1 - seen.real / (length + SMALL)
        turn = np.where(has_course, corner + versine * (2 + versine) / TURN, 1)
        turned = turn + stride(length / SHORTENING, steps, both) + np.log(TURN * np.minimum(length, pace) ** 2 + both)

        step = np.minimum(np.minimum(straight, turned), leap)
        best = (cost[known] + step).argmin(axis=0), columns
        arrival = cost[known][best] + step[best]
        previous[row] = np.where(arrival < START, known.start + best[0], -1)
        cost[row] = np.minimum(arrival, START) - toll[row]
        ahead, step = _Course._make(column[best] for column in ahead), step[best]
        is_leap, is_turn = (step == leap) | (arrival >= START), step < straight[best]
        for column, on, round_corner, leapt in zip(courses, *_arrivals(ahead, points[row], seen[best], variance[row])):
            column[row] = np.where(is_leap, leapt, np.where(is_turn, round_corner, on))

    is_skipped, at = np.ones((size, count), bool), cost.argmin(axis=0)
    while len(columns):
        is_skipped[at, columns] = False
        at = previous[at, columns]
        at, columns = at[at >= 0], columns[at >= 0]
    return np.where(is_backward, is_skipped[::-1], is_skipped).T[windows.is_judged.T]


def _carried_on(course: _Course, way: Floats, steps: Floats) -> _Course:
    """With the errors grown to those after so long a way."""
    angle_variance = course.angle_variance + steps * WAVERING
    covariance = course.covariance + way * (course.angle_variance + angle_variance) / 2
    place_variance = course.place_variance + way * (course.covariance + covariance)
    return _Course(course.place, course.heading, place_variance, covariance, angle_variance)


def _arrivals(ahead: _Course, point: Points, seen: Points, variance: Floats) -> tuple[_Course, _Course, _Course]:
    """The course from a point that was reached straight on, round a corner, and by a leap."""
    total, length = ahead.place_variance + variance, np.abs(seen)
    doubt, gain, lever = variance / total, ahead.covariance / total, variance / (length**2 + variance)
    on: Points = 1 + 1j * gain * seen.imag
    turn: Points = seen + SMALL
    straight = _Course(
        point - 1j * ahead.heading * seen.imag * doubt,
        ahead.heading * on * (1 / np.abs(on)),
        variance * (1 - doubt),
        ahead.covariance * doubt,
        np.maximum(ahead.angle_variance - ahead.covariance * gain, 0),
    )
    turned = _Course(
        point, ahead.heading * turn * (1 / (length + SMALL)), variance, lever * length, 2 * lever + NEW_COURSE
    )
    return straight, turned, _Course(point, ahead.heading, variance, 0 * variance, ahead.angle_variance)
