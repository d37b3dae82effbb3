"""Times every algorithm beside its fastest peer, and prints Markdown tables.

Each table varies one factor. The others stay at: processing.run, a GeoPackage in UTM, and only OUTPUT, kept in memory.
"""

import argparse
import os
import platform
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from headless import running_qgis
from osgeo import gdal
from qgis.core import Qgis
from qgis_helpers import TEMPORARY, UTM
from timing import inputs, meter
from timing.contests import CONTESTS, METRES_PER_DEGREE, read_scene
from timing.meter import cost_of_call, least_costs
from timing.routes import Routes

GEOGRAPHIC = "EPSG:4326"
ROUTES = ("core", "processing.run", "model", "qgis_process")


@dataclass(frozen=True)
class Case:
    algorithm: str
    size: int
    scene: Callable | None = None  # in place of the contest's own
    route: str = "processing.run"
    storage: str = "GeoPackage"
    crs: str = UTM
    outputs: tuple = ()


VARIANTS = {
    "pointstolines": {
        "one long road": {"scene": inputs.one_long_road},
        "groups of ten": {"scene": inputs.tiny_groups},
        "a shapefile": {"storage": "shapefile"},
        "a memory layer": {"storage": "memory"},
        "degrees": {"crs": GEOGRAPHIC},
        **{f"with `{name}`": {"outputs": (name,)} for name in ("SEGMENTS", "POINTS", "CURVES", "LANDXML", "REPORT")},
    },
    "fitline": {"bent groups": {"scene": inputs.roads}, "a memory layer": {"storage": "memory"}},
    "refitlines": {"degrees": {"crs": GEOGRAPHIC}, "with `CHANGES`": {"outputs": ("CHANGES",)}},
}


def trials(case, routes):
    """Our trial, and each peer's by name."""
    contest = CONTESTS[case.algorithm]
    maker = case.scene or contest.scene
    if case.route == "core":
        scene = inputs.scene(maker, case.size)
        calls = {name: prepare(scene) for name, prepare in contest.library_peers.items()}
        peers = {name: lambda call=call: cost_of_call(call) for name, call in calls.items()}
        return lambda: cost_of_call(lambda: contest.core(scene)), peers
    source = inputs.layer(routes.folder, maker, case.size, case.storage, case.crs)
    route = getattr(routes, case.route.replace(".", "_"))
    ours = route(
        [(f"linewright:{case.algorithm}", {**contest.parameters, **dict.fromkeys(case.outputs, TEMPORARY)})], source
    )
    if contest.toolbox_peers:
        metre = 1 / METRES_PER_DEGREE if case.crs == GEOGRAPHIC else 1
        return ours, {name: route(steps(metre), source) for name, steps in contest.toolbox_peers.items()}
    return ours, {
        f"GDAL + {name}": lambda peer=peer: cost_of_call(lambda: peer(read_scene(source))())
        for name, peer in contest.library_peers.items()
    }


@dataclass(frozen=True)
class Outcome:
    seconds: float
    megabytes: float
    ratio: float  # to the time of the fastest peer
    peer: str

    def __str__(self):
        return f"{self.seconds:.3g}" + ("" if np.isnan(self.ratio) else f" ({self.ratio:.2f})")


def by_size(measure, arguments):
    yield "Tool", "Fastest peer", *(f"{size:,}" for size in arguments.sizes), "MB"
    for algorithm in arguments.algorithms:
        found = [measure(Case(algorithm, size)) for size in arguments.sizes]
        yield f"`{algorithm}`", found[-1].peer, *found, f"{found[-1].megabytes:.0f}"


def by_route(measure, arguments):
    yield "Tool", "Size", *ROUTES
    middle, large = arguments.sizes[len(arguments.sizes) // 2], arguments.sizes[-1]
    for algorithm in arguments.algorithms:
        for size in sorted({middle, large if algorithm == "pointstolines" else middle}):
            yield f"`{algorithm}`", f"{size:,}", *(measure(Case(algorithm, size, route=own)) for own in ROUTES)


def by_variant(measure, arguments):
    """The peer writes its one output throughout."""
    yield "Tool", "Variant", "Seconds", "MB"
    for algorithm in arguments.algorithms:
        variants = VARIANTS.get(algorithm, {})
        if arguments.shapes and algorithm == "pointstolines":
            variants = {"real roads and circuits": {"scene": inputs.surveys_of(arguments.shapes)}, **variants}
        for label, changes in variants.items():
            found = measure(replace(Case(algorithm, arguments.sizes[-1]), **changes))
            yield f"`{algorithm}`", label, found, f"{found.megabytes:.0f}"


TABLES = {"size": by_size, "route": by_route, "variant": by_variant}


def parsed_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 1_000_000], help="ascending")
    parser.add_argument("--shapes", help="a CSV file of real shapes, with the columns kind, shape, x and y")
    parser.add_argument("--rounds", type=int, default=5, help="at most; the fastest counts")
    parser.add_argument("--patience", type=float, default=4, help="seconds after which a cell starts no new round")
    return meter.parse_arguments(parser)


def main():
    arguments = parsed_arguments()
    gdal.UseExceptions()
    with running_qgis() as folder:
        routes = Routes(folder)

        @cache
        def measure(case):
            ours, peers = trials(case, routes)
            own, *others = least_costs([ours, *peers.values()], arguments.rounds, arguments.patience)
            best, name = min(zip(others, peers))
            is_fair = case.route != "qgis_process" or CONTESTS[case.algorithm].toolbox_peers  # a library needs no start
            return Outcome(own.seconds, own.megabytes, own.seconds / best.seconds if is_fair else np.nan, name)

        print(f"QGIS {Qgis.version()}, numpy {np.__version__}, {os.cpu_count()} cores, {platform.platform()}")
        for algorithm in arguments.algorithms:  # so that no cell pays for imports
            measure.__wrapped__(Case(algorithm, arguments.sizes[0]))
        for table in arguments.tables:
            rows = TABLES[table](measure, arguments)
            header = next(rows)
            print(f"\n| {' | '.join(header)} |\n|---|---|{'--:|' * (len(header) - 2)}")
            for row in rows:
                print(f"| {' | '.join(map(str, row))} |", flush=True)
        inputs.layer.cache_clear()  # a layer must not outlive QGIS


if __name__ == "__main__":
    main()
