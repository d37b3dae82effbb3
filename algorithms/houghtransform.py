"""Fast Hough transform."""

from __future__ import annotations

from ..gis.framework import Algorithm, Job, Section, tr
from ..gis.framework.catalogue import BAND, RASTER
from ..gis.framework.kinds import Count, Number, RasterFile, Switch

SMOOTHING = Number(
    "SMOOTHING",
    tr("Smoothing (metres)"),
    tr(
        "The standard deviation of a Gaussian that smooths the raster. About a line's own width gives it one clear "
        "peak. Blank: none."
    ),
)
SUBTRACT_MEAN = Switch(
    "SUBTRACT_MEAN",
    tr("Subtract the mean"),
    tr(
        "On a photograph or a scan, plain sums are largest along the longest lines. With the band's mean taken off "
        "first, bright lines are peaks and dark lines are pits."
    ),
)
AZIMUTH_STEP = Number(
    "AZIMUTH_STEP",
    tr("Azimuth step (degrees)"),
    tr("The width of a column, rounded to divide 180. Blank: the turn that moves a line about a pixel at the corners."),
    advanced=True,
    maximum=180,
)
OFFSET_STEP = Number(
    "OFFSET_STEP", tr("Offset step (metres)"), tr("The height of a row. Blank: the size of a pixel."), advanced=True
)
OUTPUT = RasterFile(
    "OUTPUT", tr("Accumulator"), tr("A raster without a CRS: x is a line's azimuth in degrees, y its offset in metres.")
)
ORIGIN = (Count("ORIGIN_X", tr("X of the offsets' origin")), Count("ORIGIN_Y", tr("Y of the offsets' origin")))


class HoughTransform(Algorithm):
    title = tr("Fast Hough transform")
    section = Section.DETECT
    keywords = tr("hough,radon,sinogram,accumulator,dyadic,direction,orientation,lineament,raster,image")
    summary = tr("Sums a raster band along every straight line, by azimuth and offset.")
    help = "\n".join(
        [
            tr(
                "Sums a band along every straight line, so that each line in it becomes a peak. Nodata adds nothing. "
                "To get the lines themselves, use Detect straight lines in a raster."
            ),
            tr(
                "The output is a chart, not a map. Its x is the line's azimuth, from 0 up to 180 degrees clockwise "
                "from grid north. Its y is the line's offset in metres from the centre of the middle "
                "pixel, positive where the line passes to the right as you look along the azimuth. "
                "The log and the file's metadata give that origin."
            ),
            tr(
                "A cell holds the sum of the pixels in a strip one offset step wide, so every column adds up to the "
                "band's total. Pixels may be rotated, oblong or in degrees; lines are straight in the raster's grid, "
                "and the axes are true at its middle."
            ),
            tr("The limit is 20,000 pixels of width plus height, which needs 6 GB of memory; 4,000 x 4,000 need 1 GB."),
        ]
    )
    parameters = (RASTER, BAND, SMOOTHING, SUBTRACT_MEAN, AZIMUTH_STEP, OFFSET_STEP, OUTPUT)
    counts = ORIGIN

    def execute(self, job: Job) -> None:
        from ..core.hough import check_size, hough_accumulator, middle_pixel
        from ..gis.presentation import style_output
        from ..gis.reading.whole_band import pixel_steps, read_whole
        from ..gis.steps import read_band
        from ..gis.writing.accumulator import raster_driver, write_accumulator

        band = read_band(job)
        check_size(*band.shape)
        destination = job.value(OUTPUT)
        raster_driver(destination)  # refuses a format before any work
        origin, pixel = pixel_steps(band, middle_pixel(band.shape))
        accumulator = hough_accumulator(
            read_whole(band, job.value(SUBTRACT_MEAN), job.reading),
            pixel=pixel,
            azimuth_step=job.value(AZIMUTH_STEP) or None,
            offset_step=job.value(OFFSET_STEP) or None,
            smoothing=job.value(SMOOTHING) or 0,
            progress=job.fitting,
        )
        message = tr("Azimuth step: {:.6g} degrees. Offset step: {:.6g} m. Offsets count from {:.12g}, {:.12g}.")
        job.log(message.format(accumulator.azimuth_step, accumulator.offset_step, *origin))
        for count, value in zip(ORIGIN, origin):
            job.count(count, value)
        metadata = {"ORIGIN_X": origin[0], "ORIGIN_Y": origin[1], "ORIGIN_CRS": band.crs.authid()}
        write_accumulator(destination, accumulator, metadata, job.writing)
        job.results[OUTPUT.name] = destination
        style_output(job, OUTPUT)
