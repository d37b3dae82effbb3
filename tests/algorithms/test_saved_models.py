"""What a model or a script stores of a release opens in every later one. Add to these tables; never change them."""

from pathlib import Path

import numpy as np
import pytest
import scenes
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis_helpers import TEMPORARY, column, paths, point_layer, run

RELEASED = Path(__file__).parents[1] / "released"
FENCE = np.array([[0.0, 0], [100, 0], [180, 80], [300, 80]])

# The parameters and results of each algorithm, and the choices by their index, as released in 0.2.0.
NAMES = {
    "checksurvey": ("INPUT GROUP_EXPRESSION ORDER_EXPRESSION LIMIT lines rechecks"),
    "curvetable": ("INPUT GROUP_EXPRESSION ORDER_EXPRESSION curves alignment"),
    "detectlines": (
        "INPUT MIN_LENGTH AZIMUTH AZIMUTH_TOLERANCE MAX_GAP MAX_LINES X_FIELD Y_FIELD Z_FIELD CRS OUTPUT POINTS "
        "REPORT ESTIMATED_NOISE LINE_COUNT SKIPPED_COUNT"
    ),
    "detectrasterlines": (
        "INPUT BAND FEATURES MIN_LENGTH AZIMUTH AZIMUTH_TOLERANCE MAX_GAP MAX_LINES OUTPUT REPORT LINE_COUNT"
    ),
    "fitline": (
        "INPUT GROUP_EXPRESSION METHOD AZIMUTH ACCURACY_EXPRESSION HOLD_EXPRESSION SMOOTHING X_FIELD Y_FIELD Z_FIELD "
        "CRS OUTPUT POINTS REPORT ESTIMATED_NOISE LINE_COUNT OUTLIER_COUNT SKIPPED_COUNT"
    ),
    "houghtransform": ("INPUT BAND SMOOTHING SUBTRACT_MEAN AZIMUTH_STEP OFFSET_STEP OUTPUT ORIGIN_X ORIGIN_Y"),
    "orderpoints": (
        "INPUT GROUP_EXPRESSION ORDER_EXPRESSION ORDERING TRACK_EXPRESSION NOISE MAX_GAP X_FIELD Y_FIELD Z_FIELD CRS "
        "OUTPUT LINE_COUNT SKIPPED_COUNT"
    ),
    "pointstolines": (
        "INPUT GROUP_EXPRESSION ORDER_EXPRESSION TOLERANCE ARCS NOISE MAX_GAP CLOSING ORDERING TRACK_EXPRESSION "
        "ACCURACY_EXPRESSION HOLD_EXPRESSION MIN_RADIUS MAX_RADIUS X_FIELD Y_FIELD Z_FIELD CRS OUTPUT SEGMENTS POINTS "
        "REPORT ESTIMATED_NOISE LINE_COUNT OUTLIER_COUNT SKIPPED_COUNT"
    ),
    "refitlines": (
        "INPUT TOLERANCE SNAP_DISTANCE SQUARING_ANGLE ARCS NOISE MIN_RADIUS MAX_RADIUS CRS OUTPUT SEGMENTS REPORT "
        "ESTIMATED_NOISE LINE_COUNT OUTLIER_COUNT SKIPPED_COUNT"
    ),
    "removeoutliers": (
        "INPUT GROUP_EXPRESSION ORDER_EXPRESSION NOISE MAX_GAP CLOSING ORDERING TRACK_EXPRESSION ACCURACY_EXPRESSION "
        "HOLD_EXPRESSION X_FIELD Y_FIELD Z_FIELD CRS OUTPUT OUTLIERS ESTIMATED_NOISE LINE_COUNT OUTLIER_COUNT "
        "SKIPPED_COUNT"
    ),
    "segmentpoints": (
        "INPUT GROUP_EXPRESSION ORDER_EXPRESSION TOLERANCE NOISE MAX_GAP CLOSING ORDERING TRACK_EXPRESSION "
        "ACCURACY_EXPRESSION HOLD_EXPRESSION X_FIELD Y_FIELD Z_FIELD CRS OUTPUT ESTIMATED_NOISE LINE_COUNT "
        "OUTLIER_COUNT SKIPPED_COUNT"
    ),
    "straightsbystages": ("INPUT GROUP_EXPRESSION ORDER_EXPRESSION straights points"),
}
CHOICES = {
    "FEATURES": ["Automatic", "Bright lines", "Dark lines", "Edges"],
    "METHOD": [
        "Automatic",
        "Euclidean regression",
        "Huber",
        "Bisquare",
        "Theil-Sen",
        "Repeated median",
        "Fast Hough",
        "Ordinary least squares with axis swap",
    ],
    "ORDERING": ["Automatic", "As stored", "By position"],
    "CLOSING": ["Automatic", "Always", "Never"],
}


def plain(parameter):
    """QGIS 3.22 puts the step's id before the name of a model's output."""
    return parameter.name().rpartition(":")[2].lower() if ":" in parameter.name() else parameter.name()


@pytest.mark.parametrize("name", NAMES)
def test_ids_names_and_choices_stay(name):
    algorithm, released = QgsApplication.processingRegistry().algorithmById(f"linewright:{name}"), NAMES[name].split()
    parameters = {plain(own): own for own in algorithm.parameterDefinitions()}
    assert set(released) <= {*parameters, *(own.name() for own in algorithm.outputDefinitions())}
    for choice in CHOICES.keys() & released:
        assert parameters[choice].options()[: len(CHOICES[choice])] == CHOICES[choice]
    added = [own for key, own in parameters.items() if key not in released]
    assert [own.name() for own in added if not own.checkValueIsAcceptable(own.defaultValue())] == []


def run_released(name, shots, **parameters):
    """The outputs, by name, of a model as its file was in 0.2.0."""
    import processing

    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(RELEASED / f"{name}-0.2.0.model3"))
    outputs = {plain(own): own.name() for own in model.destinationParameterDefinitions()}
    result = processing.run(
        model, {"INPUT": point_layer(shots), **dict.fromkeys(outputs.values(), TEMPORARY), **parameters}
    )
    return {name: result[key] for name, key in outputs.items()}


def shots_along(path):
    shots = scenes.samples([path], 4)
    return shots + np.random.default_rng(0).normal(0, 0.02, shots.shape)


def test_the_released_curve_table_runs():
    bend = np.r_[[[-200, -150]], 150 * scenes.unit(np.linspace(-np.pi / 2, 0, 200)), [[150, 200]]]
    assert column(run_released("curvetable", shots_along(bend))["curves"], "radius_m") == pytest.approx([150], abs=0.5)


def test_the_released_survey_check_runs():
    shots = shots_along(FENCE)
    shots[10, 1] += 1
    result = run_released("checksurvey", shots, LIMIT=0.2)
    assert np.concatenate(paths(result["rechecks"])) == pytest.approx(shots[[10]])
    assert paths(result["lines"])[0][1:-1] == pytest.approx(FENCE[1:-1], abs=0.1)


def test_the_released_straights_by_stages_run():
    result = run_released("straightsbystages", shots_along(FENCE))
    assert column(result["straights"], "azimuth") == pytest.approx([90, 45, 90], abs=0.1)


@pytest.mark.parametrize("name", ["checksurvey", "curvetable", "straightsbystages"])
@pytest.mark.parametrize("example", ["parcel.csv", "centreline.csv", "road.gpx"])
def test_the_bundled_models_take_each_example(name, example):
    outputs = QgsApplication.processingRegistry().algorithmById(f"linewright:{name}").destinationParameterDefinitions()
    sinks = {own.name(): TEMPORARY for own in outputs if own.type() == "sink"}
    result = run(name, str(RELEASED.parents[1] / "examples" / example), **sinks)
    assert any(paths(result[key]) for key in sinks)
