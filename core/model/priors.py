"""What the likelihood cannot settle."""

from __future__ import annotations

from typing import NamedTuple


class Priors(NamedTuple):
    blunder_rate: float = 0.01  # of the shots, until a line shows more; the usual allowance in survey adjustment
    clutter_rate: float = 0.05  # the same on a line that was traced through clutter, of which some is left
    blunder_span: float = 2.7  # blunders are as likely in one octave as another, over about this many factors of e
    corner_rate: float = 0.1  # of the shots: a leg that shows its noise has about ten
    square_corners: float = 0.25  # of the corners: nearly all on buildings, and few on rivers
    shot_corners: float = 0.9  # of the corners of a hand survey have a shot on them
    sharpness: float = 2.5  # cost of each radian of a corner; this and the next fit real roads, rivers and stands
    turn_memory: float = 0.4  # the share of a turn, and of its square, that the next is expected to repeat
    pause_rate: float = 0.0025  # of the steps have any length, until a line shows more: logs pause about so often
    outlier: float = 3.7  # standard deviations at which a blunder of any size becomes likelier than noise
    longest_burst: int = 30  # shots: half a minute of multipath, at the usual one fix a second
    leap: float = 2.5  # times the steps around it; paced steps differ by less than that
    sharpest_curve: float = 0.6  # radians from shot to shot; nobody shoots a curve with fewer than ten a circle
    flattest_corner: float = 0.03  # radians; nobody draws or shoots a flatter one
    paced_steps: float = 0.4  # the share of a pace by which its steps vary, on surveys and logs
    drawn_steps: float = 0.9  # the same on drawn buildings, roads and census blocks
    among_lines: float = 0.15  # the share by which those two differ from one line to another
    surveys: float = 0.1  # of the lines whose steps say nothing; so few, since to move a drawing is the greater harm
    uneven_surveys: float = 5e-4  # the same of those with a drawing's steps
    longest_pace: float = 100.0  # metres: in longer steps, as a rule, only corners are shot
    long_steps: float = 24.0  # cost of an exception to that rule
    drawn_memory: float = 0.6  # the most of one turn that a drawn line repeats in the next; rivers repeat 0.4
    worst_noise: float = 15.0  # metres: a phone among towers; wider wiggles are likelier to be shape
    shortest_log: int = 80  # fixes; the fewer shots a line has, the more care each was given
    worst_survey: float = 0.15  # metres: a tape or an RTK receiver at a hedge
    worst_drift: float = 2.0  # metres: a consumer receiver under open sky
    lasting_errors: float = 2.0  # times as much noise in a mean of its fixes as they show: a correlation of a third
    finest: float = 1e-7  # metres: what a change of CRS leaves on exact coordinates
    stretch: float = 8.0  # cost of a change of account: once in about fifty shots


PRIORS = Priors()
