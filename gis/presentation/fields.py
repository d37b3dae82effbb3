"""What the fields of the outputs are called in the report and in attribute tables, and how many decimals they show."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsEditorWidgetSetup, QgsVectorLayer

from ..framework import tr
from ..writing.columns import FIELD_TYPES

PLAN_DECIMALS = 3
DEGREE_DECIMALS = 8  # a millimetre on the ground

# A heading and its decimals for each field. None is a length, whose decimals follow the noise.
HEADINGS: dict[str, tuple[str, int | None]] = {
    "line_id": (tr("Line"), 0),
    "segment_id": (tr("Segment"), 0),
    "kind": (tr("Kind"), 0),
    "n_points": (tr("Points"), 0),
    "n_outliers": (tr("Outliers"), 0),
    "length_m": (tr("Length (m)"), None),
    "rms_m": (tr("RMS (m)"), None),
    "max_off_m": (tr("Largest offset (m)"), None),
    "noise_m": (tr("Noise (m)"), None),
    "rms_z_m": (tr("RMS in height (m)"), None),
    "noise_z_m": (tr("Noise in height (m)"), None),
    "code": (tr("Code"), 0),
    "n_passes": (tr("Passes"), 0),
    "azimuth": (tr("Azimuth (°)"), 3),
    "azimuth_se": (tr("± (°)"), 3),
    "signif": (tr("Significance"), 1),
    "radius_m": (tr("Radius (m)"), 2),
    "radius_se": (tr("± (m)"), 2),
    "radius_end": (tr("End radius (m)"), 2),
    "spiral_a": (tr("A (m)"), 2),
    "chainage_m": (tr("Chainage (m)"), None),
    "deflection": (tr("Deflection (°)"), 2),
    "offset_m": (tr("Offset (m)"), None),
    "dz_m": (tr("Above the line (m)"), None),
}

# The three parts of the curve table, and the table of PVIs: a heading for each field. Lengths are in the CRS's unit.
CURVE_STATIONS = {f"{name}_sta": name.upper() for name in ("pi", "ts", "sc", "pc", "pt", "cs", "st")}
CURVE_SIZES = {
    "turn": tr("Turn"),
    "delta": tr("Delta"),
    "radius": tr("Radius"),
    "radius_err": "±",
    "spiral_in": tr("Spiral in"),
    "arc_length": tr("Arc"),
    "spiral_out": tr("Spiral out"),
    "tangent": tr("Tangent in"),
    "tangent_2": tr("Tangent out"),
    "chord": tr("Chord"),
}
CURVE_PLACES = {
    "az_in": tr("Azimuth in"),
    "az_out": tr("Azimuth out"),
    "brg_in": tr("Bearing in"),
    "brg_out": tr("Bearing out"),
    "brg_chord": tr("Chord bearing"),
    "pi_x": tr("PI X"),
    "pi_y": tr("PI Y"),
    "centre_x": tr("Centre X"),
    "centre_y": tr("Centre Y"),
}
PVI_FIGURES = {
    "kind": tr("Kind"),
    "pvi_sta": tr("PVI"),
    "elevation": tr("Elevation"),
    "grade_in": tr("Grade in (%)"),
    "grade_out": tr("Grade out (%)"),
    "length": tr("Length"),
    "k": "K",
    "bvc_sta": tr("BVC"),
    "evc_sta": tr("EVC"),
}

# In an attribute table, a heading cannot lean on the column before it.
ALIASES = {
    **{name: tr("{} station").format(point) for name, point in CURVE_STATIONS.items()},
    **CURVE_SIZES,
    **CURVE_PLACES,
    **PVI_FIGURES,
    **{name: heading for name, (heading, _) in HEADINGS.items()},
    "azimuth_se": tr("Azimuth ± (°)"),
    "radius_se": tr("Radius ± (m)"),
    "radius_err": tr("Radius ±"),
    "status": tr("Status"),
    "reason": tr("Reason"),
    "sequence": tr("Sequence"),
    "az_chord": tr("Chord azimuth"),
    "station": tr("Station"),
    "offset": tr("Offset"),
    "curve_id": tr("Curve"),
    "pvi_id": tr("PVI number"),
    "start_x": tr("Start X"),
    "start_y": tr("Start Y"),
    "end_x": tr("End X"),
    "end_y": tr("End Y"),
    "width_m": tr("Width (m)"),
    "area_m2": tr("Area (m²)"),
    "problem": tr("Problem"),
    "feature_a": tr("Feature A"),
    "feature_b": tr("Feature B"),
    "feature_id": tr("Feature"),
    "move_m": tr("Largest move (m)"),
    "d_area_m2": tr("Gain in area (m²)"),
    "d_area_pct": tr("Gain in area (%)"),
    "n_before": tr("Vertices before"),
    "n_after": tr("Vertices after"),
    "n_left_out": tr("Rings left out"),
}


def present_fields(layer: QgsVectorLayer, names: Iterable[str]) -> None:
    """Aliases, and the decimals that are shown. The stored values keep all of theirs."""
    fields = layer.fields()
    for name in ALIASES.keys() & names & set(fields.names()):
        index = fields.indexOf(name)
        layer.setFieldAlias(index, ALIASES[name])
        if fields[index].type() == FIELD_TYPES[float]:
            is_degrees = name.endswith(("_x", "_y")) and layer.crs().isGeographic()
            decimals = DEGREE_DECIMALS if is_degrees else HEADINGS.get(name, ("", None))[1] or PLAN_DECIMALS
            settings = {"Precision": decimals, "AllowNull": True, "Min": -1e15, "Max": 1e15, "Style": "SpinBox"}
            layer.setEditorWidgetSetup(index, QgsEditorWidgetSetup("Range", settings))
