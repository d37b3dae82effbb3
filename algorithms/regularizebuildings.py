"""Regularize buildings."""

from __future__ import annotations

from ..gis.framework import InPlaceAlgorithm, Job, Section, catalogue, refit_parameters, tr
from ..gis.framework.kinds import SourceType, Switch

DIAGONALS = Switch(
    "DIAGONALS",
    tr("Allow walls at 45 degrees"),
    tr("A wall that is nearly diagonal to its building becomes exactly so. Off: it keeps its own direction."),
    default=True,
)
CIRCLES = Switch(
    "CIRCLES",
    tr("Allow circles"),
    tr("A round outline, such as a tank's, becomes a regular polygon of 36 sides with the same area."),
    default=True,
)


class RegularizeBuildings(InPlaceAlgorithm):
    title = tr("Regularize buildings")
    section = Section.FIT
    keywords = tr(
        "footprint,orthogonalize,square,right angle,regularise,mask,segmentation,roof,polygonize,simplify,"
        "building,regularize,straighten,generalize,generalise,orthogonalise"
    )
    summary = tr("Turns ragged or hand-drawn footprints into straight walls and right angles.")
    help = "\n".join(
        [
            tr(
                "For the outlines of a segmentation mask, of a point cloud or of digitizing by hand. The noise is "
                "measured on the layer, so there is nothing to tune. Each building's walls follow its main "
                "directions, unless they are plainly oblique. No wall is shorter than the noise can show, and none "
                "has a vertex in its middle unless another wall ends there."
            ),
            tr(
                "Party walls stay shared, masks that touch get one, and buildings do not newly overlap. Every feature "
                "keeps its attributes. A feature with invalid geometry is named in the log and copied unchanged."
            ),
            refit_parameters.SELECTION_HELP,
            tr(
                "If small steps stay, give a larger noise; if real wings go, a smaller one. If neighbours do not "
                "share their wall, give a snap distance."
            ),
            catalogue.SIZE_HELP,
        ]
    )
    parameters = (
        catalogue.INPUT.but(
            label=tr("Input buildings"),
            help=tr("Polygons, which may be multipart and have holes, Z and M."),
            types=(SourceType.TypeVectorPolygon,),
        ),
        DIAGONALS,
        CIRCLES,
        catalogue.NOISE.but(
            advanced=True,
            help=tr(
                "How far an outline typically is from its wall, in metres. More gives simpler "
                "buildings. Blank: estimated for the layer."
            ),
        ),
        refit_parameters.SNAP_DISTANCE.but(advanced=True),
        refit_parameters.MIN_AREA,
        refit_parameters.LOCKS,
        refit_parameters.ROLE_EXPRESSION,
        catalogue.GEOMETRY_CRS,
        catalogue.OUTPUT.but(
            label=tr("Regularized"),
            help=tr("The same features with the same attributes, in the input's CRS."),
            type=SourceType.TypeVectorPolygon,
        ),
        refit_parameters.CHANGES,
    )
    counts = (catalogue.SKIPPED_COUNT, catalogue.ESTIMATED_NOISE)

    def execute(self, job: Job) -> None:
        from ..core.borders import Regularity
        from ..gis.steps.borders import refit_layer

        refit_layer(job, buildings=Regularity(job.value(DIAGONALS), job.value(CIRCLES)))
