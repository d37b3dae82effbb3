"""Centrelines of polygons, or between the lines of a road's two edges."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.centreline_parameters import NETWORK_HELP, OUTPUTS, SETTINGS
from ..gis.framework.kinds import SourceType


class PolygonCentrelines(Algorithm):
    title = tr("Centrelines of polygons")
    section = Section.DETECT
    keywords = tr("centerline,skeleton,medial axis,collapse,road,river,pavement,kerb,curb,bank,edge,network,width")
    summary = tr("Traces the middle of road or river polygons, or between their edge lines, as a network of lines.")
    help = "\n".join(
        [
            tr(
                "Fits lines along the middle of paved areas or rivers, and measures their width. Polygons that touch "
                "or overlap count as one. No parameter is required."
            ),
            tr(
                "Lines are taken as the edges of roads, in any direction and in any number of pieces. Each must have "
                "road on one side only; the tool works out which."
            ),
            NETWORK_HELP,
            tr("Z and M are left out. The limit is 10 million samples of outline, at three to a road's width."),
            tr(
                "If a line stops short of its continuation, raise the maximum gap; if ends are wrongly joined, lower "
                "it. For fewer vertices, give a tolerance."
            ),
            catalogue.UNITS_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT.but(
            label=tr("Input polygons or edge lines"),
            help=tr("Polygons, which may have holes; or the lines along both edges of each road."),
            types=(SourceType.TypeVectorPolygon, SourceType.TypeVectorLine),
        ),
        *SETTINGS,
        catalogue.GEOMETRY_CRS,
        *OUTPUTS,
    )
    counts = (catalogue.LINE_COUNT,)

    def execute(self, job: Job) -> None:
        from ..core.centrelines import edge_centrelines, polygon_centrelines
        from ..gis.steps import fit_options
        from ..gis.steps.centrelines import read_outlines, write_centrelines

        options, (shapes, frame) = fit_options(job), read_outlines(job)
        if (shapes.dimension == 2).all():
            found = polygon_centrelines(frame.metres, shapes.offsets, shapes.ring > 0, options, job.fitting)
        else:
            found = edge_centrelines(frame.metres, shapes.offsets, options, job.fitting)
        write_centrelines(job, found, frame)
