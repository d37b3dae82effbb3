"""Refit lines and borders."""

from __future__ import annotations

from ..gis.framework import InPlaceAlgorithm, Job, Section, catalogue, refit_parameters, tr
from ..gis.framework.kinds import Number, SourceType

SQUARING_ANGLE = Number(
    "SQUARING_ANGLE",
    tr("Square angles within (degrees)"),
    tr(
        "An angle this close to 90 degrees becomes a right angle on the ground, by the least movement of its sides. "
        "Noisy polygons and staircases are first fitted as the walls of buildings. At most 30. Blank: no squaring."
    ),
    maximum=30,
)


class RefitLines(InPlaceAlgorithm):
    title = tr("Refit lines and borders")
    section = Section.FIT
    keywords = tr(
        "simplify,generalize,smooth,coverage,topology,polygon,parcel,boundary,staircase,polygonize,snap,"
        "orthogonalize,generalise,straighten,regularize,regularise,building,footprint,bearing,orthogonalise"
    )
    summary = tr("Cleans up or generalizes lines and polygons without opening gaps or overlaps.")
    help = "\n".join(
        [
            tr(
                "Replaces jagged lines and outlines, such as hand-digitized borders or the staircases of a "
                "polygonized raster, by the lines that fit them best. Geometry that shows no noise, such as a "
                "surveyed parcel, stays as it is unless you give a tolerance. No parameter is required."
            ),
            tr(
                "A border that neighbours share is fitted once, and each junction from all the lines that meet "
                "there. Polygons stay valid and free of gaps and overlaps, networks stay connected, lines do not "
                "newly cross, and small islands survive: where a fit would break that, more detail is kept."
            ),
            tr(
                "Every feature keeps its attributes. Z and M are fitted along the feature's own outline, and get "
                "the vertices that they need. A feature with invalid geometry is named in the log "
                "and copied unchanged, and the borders that it shares are not moved."
            ),
            refit_parameters.SELECTION_HELP,
            tr(
                "If nothing changes, give a tolerance or the noise. If real detail goes, give a smaller noise, or "
                "lock vertices. If slivers stay between neighbours, give a snap distance. For buildings, use "
                "Regularize buildings."
            ),
            catalogue.PANEL_HELP,
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT.but(
            label=tr("Input lines or polygons"),
            help=tr("Lines or polygons, which may be multipart and have holes, Z and M."),
            types=(SourceType.TypeVectorLine, SourceType.TypeVectorPolygon),
        ),
        catalogue.TOLERANCE.but(
            help=tr(
                "Generalizes. No part of the result is farther than this from the input, nor the reverse, in metres, "
                "measured after snapping. Blank: keep all the detail that the vertices support."
            )
        ),
        refit_parameters.SNAP_DISTANCE,
        SQUARING_ANGLE,
        catalogue.ARCS,
        catalogue.SHAPE.but(
            advanced=True,
            help=tr(
                "Automatic: noisy stretches become straights or curves, as their vertices show. Smooth: clean lines "
                "become curves too, through their vertices or, with a tolerance, within that. Junctions stay corners."
            ),
        ),
        catalogue.NOISE.but(
            advanced=True,
            help=tr(
                "The standard deviation of a vertex's error along one axis, in metres. 0 takes every "
                "vertex as true, even on a staircase. Blank: estimated for each stretch."
            ),
        ),
        catalogue.MIN_RADIUS,
        catalogue.MAX_RADIUS,
        refit_parameters.MIN_AREA,
        refit_parameters.LOCKS,
        refit_parameters.ROLE_EXPRESSION,
        catalogue.GEOMETRY_CRS,
        catalogue.Z_UNIT,
        catalogue.OUTPUT.but(
            label=tr("Refitted"),
            help=tr("The same features with the same attributes, in the input's CRS."),
            type=SourceType.TypeVectorAnyGeometry,
        ),
        catalogue.SEGMENTS.but(
            help=tr(
                "Each straight or arc once, with its azimuth, radius, length and residuals. line_id numbers the "
                "stretches between junctions; feature_a and feature_b are the ids of input features that follow it."
            )
        ),
        refit_parameters.CHANGES,
        catalogue.REPORT,
    )
    counts = catalogue.FIT_COUNTS

    def execute(self, job: Job) -> None:
        from ..gis.steps.borders import refit_layer

        refit_layer(job, squaring=job.value(SQUARING_ANGLE))
