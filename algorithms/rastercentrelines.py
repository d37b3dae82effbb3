"""Centrelines of a raster mask."""

from __future__ import annotations

from ..core.base.errors import InputError
from ..gis.framework import Algorithm, Job, Section, catalogue, tr
from ..gis.framework.centreline_parameters import NETWORK_HELP, OUTPUTS, SETTINGS
from ..gis.framework.kinds import Number, Text

CLASSES = Text(
    "CLASSES",
    tr("Classes to trace"),
    tr("The value of the road in a classified raster, or several, such as 3, 4. Blank: a mask or a probability."),
)
THRESHOLD = Number(
    "THRESHOLD",
    tr("Threshold"),
    tr(
        "Pixels at or above this value are road. Blank: 0.5 for a probability, and otherwise halfway up the band's "
        "range. The log says which pixels were traced."
    ),
    advanced=True,
    minimum=-1e9,
)


class RasterCentrelines(Algorithm):
    title = tr("Centrelines of a raster mask")
    section = Section.DETECT
    keywords = tr(
        "centerline,skeleton,thin,medial axis,vectorize,road,river,mask,classified,segmentation,network,width"
    )
    summary = tr("Traces the roads or rivers of a mask, a class or a probability band as a network of lines.")
    help = "\n".join(
        [
            tr(
                "Fits lines along the middle of the roads or rivers in a raster, to a fraction of a pixel, and "
                "measures their width. A mask or a probability band needs no parameter; for a classified raster, "
                "give the class. Nodata is no road. The pixels may be rotated, oblong or in degrees."
            ),
            NETWORK_HELP,
            tr(
                "Large rasters are read in strips, and leave no seams. "
                "The limit is 10 billion pixels, and 10 million samples of outline, at three to a road's width."
            ),
            tr(
                "If the wrong pixels are traced, give the classes or the threshold. If a road is broken, raise the "
                "maximum gap; if ends are wrongly joined, lower it."
            ),
            catalogue.UNITS_HELP,
        ]
    )
    parameters = (
        catalogue.RASTER.but(help=tr("A raster file with a mask, classes, or the probability of road.")),
        catalogue.BAND.but(
            help=tr("The band to read. Of a band with a colour table, the values count, not the colours.")
        ),
        CLASSES,
        THRESHOLD,
        *SETTINGS,
        *OUTPUTS,
    )
    counts = (catalogue.LINE_COUNT,)

    def execute(self, job: Job) -> None:
        from ..core.centrelines import choose_pixels, mask_centrelines
        from ..gis.steps import fit_options, read_band
        from ..gis.steps.centrelines import write_centrelines

        band, options = read_band(job, as_brightness=False), fit_options(job)
        classes, threshold = _numbers(job.value(CLASSES) or ""), job.value(THRESHOLD)
        if not classes and threshold is None:
            classes, threshold = choose_pixels(band, job.progress.part(0, 0.1))
            which = tr("of value {:g}").format(*classes) if classes else tr("at or above {:g}").format(threshold)
            job.log(tr("Traced: the pixels {}.").format(which))
        frame = band.frame()
        found = mask_centrelines(
            band,
            classes,
            threshold,
            lambda pixels: frame.to_metres(band.to_layer(pixels)),
            options,
            job.progress.part(0.1, 0.95),
        )
        job.writing = job.progress.part(0.95, 1)
        write_centrelines(job, found, frame)


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.replace(",", " ").replace(";", " ").split()]
    except ValueError:
        raise InputError(tr('CLASSES must be numbers, such as 3, 4, not "{}".').format(text)) from None
