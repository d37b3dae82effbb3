"""What holds for every function of the core: the frame does not matter, and odd input gives no traceback."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scenes
import sketches

from linewright import core
from linewright.core import Cancelled, FitOptions, InputError, Progress
from linewright.core.base.progress import SILENT

pytestmark = pytest.mark.filterwarnings("error")


def polylines(**options):
    def lines(xy, progress=SILENT):
        fitted = core.points_to_lines(xy, options=FitOptions(**options), progress=progress)
        return list(fitted.geometry.stroked(1e-3)[0])

    return lines


def straight(method):
    return lambda xy, **more: list(core.fit_straight_lines(xy, method=method, **more).ends)


def refitted(**options):
    def lines(xy, **more):
        paths = core.refit_borders(xy, np.array([0, len(xy)]), options=FitOptions(**options), **more).paths(
            stroked=True
        )
        return np.split(paths.xy, paths.offsets[1:-1])

    return lines


FUNCTIONS = {
    "default": polylines(),
    "as stored": polylines(ordering=1),
    "by position": polylines(ordering=2),
    "noise": polylines(noise=1),
    "closed": polylines(closing=1),
    "tolerance": polylines(tolerance=5),
    "arcs": polylines(arcs=True),
    "arcs and tolerance": polylines(arcs=True, tolerance=5),
    "spirals": polylines(spirals=True),
    "refit": refitted(),
    "refit with arcs": refitted(arcs=True, noise=1),
    "refit to a tolerance": refitted(tolerance=5),
    "detect": lambda xy, **more: list(core.detect_lines(xy, **more).ends),
    **{method.name: straight(method) for method in core.Method},
}
# A grid or a choice among equals is involved in the others, so they agree only to within the noise.
EXACT = ("default", "as stored", "refit", "AUTOMATIC", "EUCLIDEAN", "HUBER", "BISQUARE", "THEIL_SEN")
ROUGH = ("by position", "arcs", "detect", "REPEATED_MEDIAN", "HOUGH")


def survey_for(name, seed):
    rng = np.random.default_rng(seed)
    return scenes.survey(rng, scenes.angular_road(rng, 1 if name.isupper() else 5), 2, 0.3, 0.02).points - scenes.ORIGIN


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", EXACT + ROUGH)
@pytest.mark.parametrize(
    ("factor", "shift", "way"),
    [(np.exp(2j), 0, 1), (1, 4e5 + 9e6j, 1), (0.01, 0, 1), (20, 0, 1), (1, 0, -1)],
    ids=["turned", "moved", "shrunk", "enlarged", "reversed"],
)
def test_the_frame_and_the_direction_do_not_matter(name, seed, factor, shift, way):
    points = survey_for(name, seed)
    moved = (points @ [1, 1j] * factor + shift)[::way]
    back = [(line @ [1, 1j] - shift) / factor for line in FUNCTIONS[name](np.column_stack([moved.real, moved.imag]))]
    apart = scenes.separation([np.column_stack([line.real, line.imag]) for line in back], FUNCTIONS[name](points))
    assert apart.max() < 1e-3 if name in EXACT else np.quantile(apart, 0.9) < 0.3


@pytest.mark.parametrize("name", ["by position", "detect", *(method.name for method in core.Method)])
def test_shuffling_changes_nothing_where_order_is_not_used(name):
    points = survey_for(name, 0)
    first, second = (
        np.concatenate(FUNCTIONS[name](own)) for own in (points, np.random.default_rng(0).permutation(points))
    )
    assert first == pytest.approx(second, abs=1e-6)


def awkward_inputs(rng):
    steps = np.arange(60.0)
    line = np.column_stack([steps, 2 * steps])
    yield from (rng.normal(size=(count, 2)) for count in (0, 1, 2, 3, 4, 5, 7, 12, 30, 200))
    yield from (line * scale for scale in (0, 1e-300, 1e-9, 1, 1e9, 1e300))
    yield from (
        line * [0, 1],
        line * [1, 0],
        line[rng.integers(0, 2, 50)],
        rng.permutation(line),
        np.r_[line, line[::-1]],
    )
    yield from (np.round(rng.normal(0, 1.5, (150, 2))), np.cumsum(rng.integers(-1, 2, (150, 2)), axis=0) * 1.0)
    yield from (np.cumsum(rng.standard_cauchy((150, 2)), axis=0), steps[:, None] * scenes.unit(steps))
    for value in (np.nan, np.inf, -1e308, 1e11):
        noisy = line + rng.normal(size=line.shape)
        yield np.where(rng.random(line.shape) < 0.1, value, noisy)
        yield np.full((4, 2), value)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_awkward_input_gives_finite_lines_or_a_clear_error(name):
    results = 0
    for points in awkward_inputs(np.random.default_rng(0)):
        before = points.copy()
        try:
            lines = FUNCTIONS[name](points)
        except InputError:
            continue
        results += 1
        assert all(np.isfinite(line).all() and len(line) >= 2 for line in lines)
        np.testing.assert_array_equal(points, before)
    assert results >= 15


@pytest.mark.parametrize("name", FUNCTIONS)
def test_progress_only_rises_and_work_can_be_cancelled(name):
    points, shares = survey_for(name, 0), []
    FUNCTIONS[name](points, progress=Progress(shares.append))
    assert shares == sorted(shares)
    assert 0 <= shares[0] <= shares[-1] <= 1
    with pytest.raises(Cancelled):
        FUNCTIONS[name](points, progress=Progress(is_cancelled=lambda: True))


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (7, 7), (9, 300), (45, 45)])
@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e38])
def test_awkward_rasters_give_finite_lines(shape, value):
    image = sketches.ink([[[0, 0], shape[::-1]]], shape)
    image[np.random.default_rng(0).random(shape) < 0.2] = value
    assert np.isfinite(core.detect_raster_lines(image).ends).all()


def test_the_core_does_not_import_qgis():
    script = (
        "import conftest, sys; from linewright.core import *; sys.exit(any('qgis' in name for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1]).returncode == 0
