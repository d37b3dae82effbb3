"""The parameters and counts that several algorithms share. A name means the same wherever it appears."""

from .kinds import (
    BandNumber,
    Choice,
    Count,
    Crs,
    Expression,
    Features,
    Field,
    File,
    Number,
    Raster,
    Sink,
    SourceType,
    Switch,
    Text,
)
from .translation import tr

INPUT = Features(
    "INPUT",
    tr("Input points"),
    tr(
        "A point layer, a GPX or KML file, or a text file or spreadsheet with coordinate columns. "
        "Of a line layer the vertices are taken, each feature as one pass."
    ),
)
RASTER = Raster(
    "INPUT",
    tr("Input raster"),
    tr("A raster file, such as a GeoTIFF or a scan. Nodata, masked and transparent pixels are left out."),
)
BAND = BandNumber(
    "BAND",
    tr("Band"),
    tr("The band to read. A band with a colour table is read as the brightness of its colours."),
)
X_FIELD = Field(
    "X_FIELD",
    tr("X column of a table"),
    tr("The column with the easting or longitude. Blank: found from the header (x, easting, lon and the like)."),
    advanced=True,
)
Y_FIELD = Field(
    "Y_FIELD",
    tr("Y column of a table"),
    tr("The column with the northing or latitude. Blank: found from the header (y, northing, lat and the like)."),
    advanced=True,
)
Z_FIELD = Field(
    "Z_FIELD",
    tr("Z column of a table"),
    tr("The column with the height. Blank: found from the header (z, elevation and the like), if there is one."),
    advanced=True,
)
CRS = Crs(
    "CRS",
    tr("CRS of the coordinates"),
    tr(
        "The CRS that the input's coordinates are in; nothing is reprojected. Blank: the layer's own. "
        "Without one, columns of degrees are taken as WGS 84, and other coordinates as metres."
    ),
    advanced=True,
)
GEOMETRY_CRS = CRS.but(help=tr("The CRS that the input's coordinates are in. Blank: the layer's own."))
Z_UNIT = Choice(
    "Z_UNIT",
    tr("Unit of the heights"),
    tr(
        "Automatic takes the vertical unit of the CRS, or else the unit of its coordinates, and metres with degrees. "
        "Lines keep the input's unit; residuals and the tolerance are in metres."
    ),
    advanced=True,
    options=(tr("Automatic"), tr("Metres"), tr("Feet"), tr("US survey feet")),
)
COLUMNS = Text(
    "COLUMNS",
    tr("Columns of a file without a header"),
    tr(
        "One letter for each column, such as PNEZD or XYZ: P point name, N northing, E easting, X, Y, Z, "
        "D description, and - for any other. Blank: the header names the columns."
    ),
    advanced=True,
)
TABLE = (COLUMNS, X_FIELD, Y_FIELD, Z_FIELD, CRS)

GROUP_EXPRESSION = Expression(
    "GROUP_EXPRESSION",
    tr("Group by"),
    tr(
        "A field or expression, such as a road's name. Points with different values never share a line, "
        "and those with NULL form a group of their own. Blank: one group."
    ),
)
ORDER_EXPRESSION = Expression(
    "ORDER_EXPRESSION",
    tr("Order by"),
    tr(
        "A field or expression that gives the order along the line, such as a shot number or a time. It is always "
        "obeyed. Text sorts naturally (P2 before P10), and numbers and times stored as text sort by their value. "
        "A point with NULL is left unused. Blank: the order is found automatically."
    ),
)
ORDERING = Choice(
    "ORDERING",
    tr("Order, and ground covered twice"),
    tr(
        "Automatic uses the stored order where it walks along the lines, and otherwise traces them from the points' "
        "positions. Laps, and legs walked out and back, become one line, unless you choose As stored. "
        "The log says which order was used."
    ),
    advanced=True,
    options=(tr("Automatic"), tr("As stored"), tr("By position")),
)
TRACK_EXPRESSION = Expression(
    "TRACK_EXPRESSION",
    tr("Pass or track"),
    tr(
        "A field or expression that tells several passes over the same roads apart, such as a trip or receiver. "
        "The passes become one centreline, and each weighs the same however fast it was logged. "
        "Blank: each feature of a line layer is a pass."
    ),
    advanced=True,
)
NOISE = Number(
    "NOISE",
    tr("Noise (metres)"),
    tr(
        "The standard deviation of a point's error along one axis, in metres. "
        "Blank: estimated from the data, and shown in the log."
    ),
)
TOLERANCE = Number(
    "TOLERANCE",
    tr("Generalize to a tolerance (metres)"),
    tr(
        "Use as few vertices as keep every point but the outliers within this distance, in metres, "
        "in plan and in height. Under twice the noise, the default line is returned. "
        "Blank: keep all the detail that the points support."
    ),
)
MAX_GAP = Number(
    "MAX_GAP",
    tr("Maximum gap (metres)"),
    tr("A longer gap between points ends a line. In metres. Blank: judged from the point spacing."),
    advanced=True,
)
SHAPE = Choice(
    "SHAPE",
    tr("Kind of line"),
    tr(
        "Automatic decides stretch by stretch between straights with corners, a smooth curve, and the points as they "
        "are. Choose a kind where you know better: straights for parcels and buildings, smooth for rivers and trails."
    ),
    advanced=True,
    options=(tr("Automatic"), tr("Straights and corners only"), tr("Smooth, with corners only where they are plain")),
)
CLOSING = Choice(
    "CLOSING",
    tr("Close rings"),
    tr("Automatic closes a line whose points come back to where they started."),
    advanced=True,
    options=(tr("Automatic"), tr("Always"), tr("Never")),
)
ACCURACY_EXPRESSION = Expression(
    "ACCURACY_EXPRESSION",
    tr("Accuracy of each point (metres)"),
    tr(
        "A field or expression with each point's own standard deviation, which weights it. "
        "A point with NULL or zero counts as one of median accuracy. Blank: equal weights."
    ),
    advanced=True,
)
HOLD_EXPRESSION = Expression(
    "HOLD_EXPRESSION",
    tr("Hold points where"),
    tr(
        "A condition, such as code = 'MON'. The line passes exactly through the points that meet it, "
        "and they are never outliers. Blank: none."
    ),
    advanced=True,
)
ROLE_EXPRESSION = Expression(
    "ROLE_EXPRESSION",
    tr("Role of each point"),
    tr(
        "Your corrections, as a field or an expression such as if(shot = 31, 'drop', NULL). keep: never an outlier. "
        "drop: left out. corner: the line bends beside it. hold: the line passes through it. break: a new line "
        "starts here. join: it continues the line before, whatever the gap. Blank: none."
    ),
    advanced=True,
)
ARCS = Switch(
    "ARCS",
    tr("Fit circular arcs"),
    tr(
        "Fit tangent circular arcs as well as straights. They are written as true curves, "
        "or as short straights where the format or the CRS cannot hold curves."
    ),
)
MIN_RADIUS = Number(
    "MIN_RADIUS",
    tr("Minimum radius of arcs (metres)"),
    tr("No arc is tighter than this, in metres. Blank: no limit."),
    advanced=True,
)
MAX_RADIUS = Number(
    "MAX_RADIUS",
    tr("Maximum radius of arcs (metres)"),
    tr("No arc is flatter than this, in metres. Blank: no limit."),
    advanced=True,
)
SPIRALS = Switch(
    "SPIRALS",
    tr("Fit clothoid transitions"),
    tr(
        "Fit arcs, and clothoids between them and the straights wherever the points show one. "
        "A clothoid is one segment, and is drawn as arcs that keep within a millimetre of it."
    ),
    advanced=True,
)
RADIUS_STEP = Number(
    "RADIUS_STEP",
    tr("Round radii to a step (CRS unit)"),
    tr(
        "Round each radius to the nearest multiple of this, if that is within three standard errors, and refit the "
        "line around it. In the CRS's unit, or metres with degrees. Turns arcs on. Blank: no rounding."
    ),
    advanced=True,
)
RADIUS_EXPRESSION = Expression(
    "RADIUS_EXPRESSION",
    tr("Fixed radius (CRS unit)"),
    tr(
        "A field or expression, such as if(name = 'P12', 250, NULL). The arc on which a point with a value lies gets "
        "that radius, in the CRS's unit, or metres with degrees. Turns arcs on. Blank: none."
    ),
    advanced=True,
)
BEARING_EXPRESSION = Expression(
    "BEARING_EXPRESSION",
    tr("Fixed bearing"),
    tr(
        "A field or expression. The straight on which a point with a value lies gets that bearing from grid north, in "
        "either direction: 125.5, 125 30 00 or S 54 30 E. Turns arcs on. Blank: none."
    ),
    advanced=True,
)
START_STATION = Number(
    "START_STATION",
    tr("Start station (CRS unit)"),
    tr("The station of each line's start, as a plain number in the CRS's unit, or metres with degrees. Blank: 0."),
    advanced=True,
    minimum=-1e9,
)
STATION_FORMAT = Choice(
    "STATION_FORMAT",
    tr("Station format"),
    tr("How the station 1234.56 is written. Automatic takes 1+234.56 for metres and 12+34.56 for feet."),
    advanced=True,
    options=(tr("Automatic"), tr("Thousands: 1+234.56"), tr("Hundreds: 12+34.56")),
)
ALIGNMENT_SETTINGS = (SPIRALS, RADIUS_STEP, RADIUS_EXPRESSION, BEARING_EXPRESSION, START_STATION, STATION_FORMAT)

OUTPUT = Sink(
    "OUTPUT",
    tr("Lines"),
    tr("The lines, in the input's CRS, each with its length, its counts of points and outliers, and its residuals."),
)
SEGMENTS = Sink(
    "SEGMENTS",
    tr("Segments"),
    tr(
        "Each straight, arc or spiral, in order along its line, with its azimuth and radius and their standard errors, "
        "its length, start chainage and deflection (right is positive)."
    ),
    optional=True,
)
POINTS = Sink(
    "POINTS",
    tr("Points with residuals"),
    tr(
        "Every input point with all its fields, plus its line and segment, its status (used, outlier, held, "
        "duplicate or unused), its chainage and its offset (right is positive)."
    ),
    type=SourceType.TypeVectorPoint,
    optional=True,
)
CURVES = Sink(
    "CURVES",
    tr("Curve table"),
    tr(
        "Each arc with its transitions: the stations of its PI, PC and PT (or TS, SC, CS and ST), and its delta, "
        "radius, tangents, chord, centre and bearings, in the CRS's unit. It needs arcs to be fitted."
    ),
    optional=True,
)
PVIS = Sink(
    "PVIS",
    tr("Vertical alignment"),
    tr(
        "Grades and parabolic curves fitted to the heights: a point for each PVI, with its station, elevation and "
        "grades, and its curve's length and K value."
    ),
    type=SourceType.TypeVectorPoint,
    optional=True,
)
LANDXML = File(
    "LANDXML",
    tr("LandXML"),
    tr(
        "The lines as LandXML 1.2 alignments, with their vertical alignments. It needs a survey grid in metres or feet."
    ),
    filter=tr("LandXML files (*.xml)"),
)
REPORT = File(
    "REPORT",
    tr("Report"),
    tr("One self-contained HTML page with the settings, a map, the residuals, and tables of segments and outliers."),
)

# What Points to lines and its stages share, beside the input and the two main expressions.
FIT_SETTINGS = (
    NOISE.but(advanced=True),
    SHAPE,
    MAX_GAP,
    CLOSING,
    ORDERING,
    TRACK_EXPRESSION,
    ACCURACY_EXPRESSION,
    HOLD_EXPRESSION,
    ROLE_EXPRESSION,
)

LINE_COUNT = Count("LINE_COUNT", tr("Number of lines"))
OUTLIER_COUNT = Count("OUTLIER_COUNT", tr("Number of outliers"))
SKIPPED_COUNT = Count("SKIPPED_COUNT", tr("Number of rows without geometry and points on no line"))
ESTIMATED_NOISE = Count("ESTIMATED_NOISE", tr("Noise used (metres)"))
FIT_COUNTS = (LINE_COUNT, OUTLIER_COUNT, SKIPPED_COUNT, ESTIMATED_NOISE)

UNITS_HELP = tr(
    "Distances are metres in every CRS: grid metres, with no scale factor, in a grid such as UTM, and metres on the "
    "ellipsoid in degrees and Web Mercator."
)
SIZE_HELP = f"{UNITS_HELP} " + tr("The limit is 50 million points or vertices.")
PANEL_HELP = tr(
    "To see the fit as you change it, and to correct single points, use Vector > Linewright > Fit and Correct."
)
