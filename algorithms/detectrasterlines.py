"""Detect straight lines in a raster."""

from __future__ import annotations

from dataclasses import replace

from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.catalogue import BAND, RASTER
from ..gis.framework.detection_parameters import LIMITS, SIGNIFICANCE_HELP
from ..gis.framework.kinds import Choice, Switch

FEATURES = Choice(
    "FEATURES",
    tr("Look for"),
    tr(
        "Bright lines have higher values than the ground on both sides, and dark lines lower. An edge is a step "
        "between two areas. Automatic takes the kind that the raster has most of, and the log says which."
    ),
    options=(tr("Automatic"), tr("Bright lines"), tr("Dark lines"), tr("Edges")),
)
CLOSE_CORNERS = Switch(
    "CLOSE_CORNERS",
    tr("Close corners"),
    tr(
        "Run each loose end on to the next line, and cut the lines where others end on them, so that Polygonize gives "
        "the parcels. An end moves by up to the maximum gap or, if that is blank, about eight widths of a stroke. "
        "Short sides are added where ink leads from an end to another line."
    ),
    advanced=True,
)


class DetectRasterLines(Algorithm):
    title = tr("Detect straight lines in a raster")
    section = Section.DETECT
    keywords = tr(
        "hough,detect,vectorize,scan,plan,parcel,crop,row,edge,field,lineament,segment,straight,image,drone,"
        "bearing,azimuth,vectorise"
    )
    summary = tr("Finds straight bright lines, dark lines or edges in a raster band.")
    help = "\n".join(
        [
            tr(
                "Finds straight lines, such as crop rows, field edges or the lot lines of a scanned plan, to a "
                "fraction of a pixel. It measures the noise and each line's width itself. No parameter is required."
            ),
            tr(
                "A thick stroke gives one line along its middle. Nodata and masked pixels make no edges, "
                "but lines that were burnt into nodata are found. "
                "The pixels may be rotated, oblong or in degrees."
            ),
            tr(
                "A line must be about 15 pixels long and at most about 100 wide. Curves are left out. "
                "Large rasters are read in tiles, and the limit is 10 billion pixels."
            ),
            SIGNIFICANCE_HELP,
            tr(
                "If lines are missed or doubled, choose what to look for, or another band. If one is split, raise the "
                "maximum gap. If there are too many, give a minimum length or the azimuth."
            ),
            catalogue.UNITS_HELP,
        ]
    )
    parameters = (
        RASTER,
        BAND,
        FEATURES,
        *LIMITS,
        CLOSE_CORNERS,
        catalogue.OUTPUT.but(help=tr("One segment for each line, with its azimuth, width and significance.")),
        catalogue.REPORT,
    )
    counts = (catalogue.LINE_COUNT,)

    def execute(self, job: Job) -> None:
        from ..core.detection import Features, detect_raster_lines
        from ..gis.reading.points import PointSet
        from ..gis.steps import read_band, write_fit
        from ..gis.steps.straight import detect_options, straight_columns, warn_of_nothing
        from ..gis.writing.columns import Column

        options, band, wanted = detect_options(job), read_band(job), job.value(FEATURES)
        frame = band.frame()
        found = detect_raster_lines(
            band,
            Features(wanted),
            lambda pixels: frame.to_metres(band.to_layer(pixels)),
            replace(options, close_corners=job.value(CLOSE_CORNERS)),
            job.progress.part(0, 0.95),
            band.resolution,
        )
        if not len(found):
            warn_of_nothing(job)
        elif not wanted:
            job.log(tr("Looked for: {kind}, chosen automatically.").format(kind=FEATURES.options[found.features]))
        job.writing = job.progress.part(0.95, 1)
        columns = [*straight_columns(found), Column("width_m", found.width)]
        write_fit(job, found.as_polylines(), PointSet(frame), columns)
