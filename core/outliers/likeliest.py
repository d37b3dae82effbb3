"""The likeliest way through a window of points, of which some are blunders.

A traveller goes on at a steady pace, and now and then turns a corner. Each point is reached by the cheapest of the ways
that ended on one of the points before it (Viterbi), and each way carries its own Kalman filter of its course. Costs
are minus twice a log likelihood, and lengths are in units of the window's noise.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Bools, Floats, Points, unit

STEPS = np.arange(8, 0, -1)[:, None]  # back to each point that a way may come from
START = 10.0  # for the first point of a way
CORNER = 6.0  # one step in twenty
LEAP = 28.0  # a shift of all that follows, as into a burst
TURN = 1.2  # variance of a corner's angle
NEW_COURSE = 0.1  # variance of the angle just after a corner, which lies anywhere between two points
WAVERING = 0.03**2  # variance that each step adds to the angle
PACE_ERROR = 0.08  # of the window's pace, as an estimate of the local one
SHORTENING, SHORTENING_ERROR = 0.95, 0.1  # the chord round a corner, over the way


class Windows(NamedTuple):
    """(rows, windows), or (windows,) where a window has one value."""

    points: Points
    variance: Floats
    toll: Floats  # for skipping each point; minus infinity beyond the ends of the chain
    pace: Floats
    unevenness: Floats  # variance of a step's true length


class _Course(NamedTuple):
    """The filter of a way as it leaves a point. Only the errors across the course are tracked."""

    place: Points
    heading: Points
    place_variance: Floats
    covariance: Floats
    angle_variance: Floats


def skipped(windows: Windows) -> Bools:
    """The points that the likeliest way down each column leaves out. It may start late and end early."""
    points, variance, toll, pace, unevenness = windows
    size, count = points.shape
    columns, previous = np.arange(count), np.full((size, count), -1)
    # Earning each toll for a visit comes to the same as paying it for a skip.
    cost = START - toll
    courses = _Course(points.copy(), np.ones_like(points), variance.copy(), *np.zeros((2, size, count)))
    travel = STEPS * pace
    spread = STEPS * unevenness + (PACE_ERROR * travel) ** 2
    for row in range(1, size):
        known, lags = slice(max(row - len(STEPS), 0), row), slice(max(len(STEPS) - row, 0), None)
        way, has_course = travel[lags], previous[known] >= 0
        ahead = _carried_on(_Course._make(column[known] for column in courses), way, STEPS[lags])
        seen = (points[row] - ahead.place) * ahead.heading.conj()
        along, across = spread[lags] + variance[known] + variance[row], ahead.place_variance + variance[row]
        straight = (seen.real - way) ** 2 / along + seen.imag**2 / across + np.log(along * across)
        straight[~has_course] = np.inf
        along, length = along + (SHORTENING_ERROR * way) ** 2, np.abs(seen)
        # The angle's square, near enough, without an arc tangent.
        turn = np.where(has_course, CORNER + 2.5 * (1 - seen.real / (length + TINY)) / TURN, 1)
        turned = turn + (length - SHORTENING * way) ** 2 / along
        turned += np.log(along * (TURN * length**2 + 2 * variance[row]) / STEPS[lags] ** 2)

        step = np.minimum(np.minimum(straight, turned), LEAP)
        best = (cost[known] + step).argmin(axis=0), columns
        arrival = cost[known][best] + step[best]
        previous[row] = np.where(arrival < START, known.start + best[0], -1)
        cost[row] = np.minimum(arrival, START) - toll[row]
        ahead, step = _Course._make(column[best] for column in ahead), step[best]
        kind = np.where((step == LEAP) | (arrival >= START), 2, step < straight[best])
        for column, *choices in zip(courses, *_arrivals(ahead, points[row], seen[best], variance[row])):
            column[row] = np.choose(kind, choices)

    is_skipped, at = np.ones((size, count), bool), cost.argmin(axis=0)
    while len(columns):
        is_skipped[at, columns] = False
        at = previous[at, columns]
        at, columns = at[at >= 0], columns[at >= 0]
    return is_skipped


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
    straight = _Course(
        point - 1j * ahead.heading * seen.imag * doubt,
        ahead.heading * unit(1 + 1j * gain * seen.imag),
        variance * (1 - doubt),
        ahead.covariance * doubt,
        ahead.angle_variance - ahead.covariance * gain,
    )
    turned = _Course(point, ahead.heading * unit(seen), variance, lever * length, 2 * lever + NEW_COURSE)
    return straight, turned, _Course(point, ahead.heading, variance, 0 * variance, ahead.angle_variance)
