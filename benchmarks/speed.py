"""Times every algorithm beside its fastest peer, with peak memory, and prints Markdown tables.

Each table varies one factor. The others stay at: processing.run, a GeoPackage in UTM, and only OUTPUT, kept in memory.
"""

import argparse
import os
import platform
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from headless import running_qgis
from osgeo import gdal
from qgis.core import Qgis, QgsApplication
from qgis_helpers import TEMPORARY, UTM
from timing import inputs
from timing.contests import CONTESTS, METRES_PER_DEGREE, read_scene
from timing.meter import cost_of_call, least_costs
from timing.routes import Routes

GEOGRAPHIC = "EPSG:4326"
GROUPED = ("pointstolines", "fitline")


@dataclass(frozen=True)
class Case:
    algorithm: str
    size: int
    scene: Callable
    route: str = "processing.run"
    storage: str = "GeoPackage"
    crs: str = UTM
    outputs: tuple = ()


def optional_outputs(algorithm):
    destinations = QgsApplication.processingRegistry().algorithmById(f"linewright:{algorithm}")
    return tuple(
        output.name() for output in destinations.destinationParameterDefinitions() if output.name() != "OUTPUT"
    )


def by_size(case, sizes):
    return {f"{size:,}": replace(case, size=size) for size in sizes}


def by_route(case, sizes):
    middle = replace(case, size=sizes[len(sizes) // 2])
    cases = [replace(middle, route=route) for route in ("core", "processing.run", "model", "qgis_process")]
    if case.algorithm == "pointstolines" and case != middle:
        cases += [replace(own, size=case.size) for own in cases]
    return {f"{own.route}, {own.size:,}": own for own in cases}


def by_shape(case, sizes):
    shapes = {
        f"roads of {inputs.ROAD_POINTS} points": inputs.roads,
        "one long road": inputs.one_long_road,
        f"{case.size // inputs.TINY_GROUP:,} tiny groups": inputs.tiny_groups,
    }
    return {name: replace(case, scene=scene) for name, scene in shapes.items() if case.algorithm in GROUPED}


def by_storage(case, sizes):
    kinds = ("GeoPackage", "shapefile", "memory") if case.algorithm in GROUPED else ()
    return {storage: replace(case, storage=storage) for storage in kinds}


def by_crs(case, sizes):
    systems = {"projected": UTM, "geographic": GEOGRAPHIC} if case.algorithm in (*GROUPED, "refitlines") else {}
    return {name: replace(case, crs=crs) for name, crs in systems.items()}


def by_outputs(case, sizes):
    """The peer writes its one output throughout."""
    optional = optional_outputs(case.algorithm)
    choices = [(name,) for name in optional] if case.algorithm == "pointstolines" else [optional]
    if case.algorithm != "pointstolines":
        case = replace(case, size=sizes[len(sizes) // 2])
    cases = [replace(case, outputs=outputs) for outputs in ((), *choices) if optional]
    return {f"{' + '.join(('OUTPUT', *own.outputs))}, {own.size:,}": own for own in cases}


TABLES = {
    "size": by_size,
    "route": by_route,
    "shape": by_shape,
    "storage": by_storage,
    "crs": by_crs,
    "outputs": by_outputs,
}


def trials(case, routes):
    """Our trial, and each peer's by name."""
    contest = CONTESTS[case.algorithm]
    if case.route == "core":
        scene = inputs.scene(case.scene, case.size)
        calls = {name: prepare(scene) for name, prepare in contest.library_peers.items()}
        peers = {name: lambda call=call: cost_of_call(call) for name, call in calls.items()}
        return lambda: cost_of_call(lambda: contest.core(scene)), peers
    source = inputs.layer(routes.folder, case.scene, case.size, case.storage, case.crs)
    route = getattr(routes, case.route.replace(".", "_"))
    ours = route(
        [(f"linewright:{case.algorithm}", {**contest.parameters, **dict.fromkeys(case.outputs, TEMPORARY)})], source
    )
    if contest.toolbox_peers:
        metre = 1 / METRES_PER_DEGREE if case.crs == GEOGRAPHIC else 1
        return ours, {name: route(steps(metre), source) for name, steps in contest.toolbox_peers.items()}
    return ours, {
        f"GDAL + {name}, in a running Python": lambda peer=peer: cost_of_call(lambda: peer(read_scene(source))())
        for name, peer in contest.library_peers.items()
    }


def measure(case, routes, arguments):
    ours, peers = trials(case, routes)
    own, *others = least_costs([ours, *peers.values()], arguments.rounds, arguments.patience)
    best, name = min(zip(others, peers))
    costs = [f"{cost.seconds:.3g} | {cost.megabytes:.0f}" for cost in (own, best)]
    return f"{costs[0]} | {name} | {costs[1]} | {own.seconds / best.seconds:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", choices=CONTESTS, default=list(CONTESTS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 10_000, 1_000_000], help="points or pixels")
    parser.add_argument("--rounds", type=int, default=5, help="at most; the fastest counts")
    parser.add_argument("--patience", type=float, default=4, help="seconds after which a row starts no new round")
    arguments = parser.parse_args()
    sizes, rows = sorted(arguments.sizes), {}
    gdal.UseExceptions()
    with running_qgis() as folder:
        routes = Routes(folder)
        print(f"QGIS {Qgis.version()}, numpy {np.__version__}, {os.cpu_count()} cores, {platform.platform()}")
        for algorithm in arguments.algorithms:  # so that no row pays for imports
            ours, peers = trials(Case(algorithm, sizes[0], CONTESTS[algorithm].scene), routes)
            least_costs([ours, *peers.values()], rounds=1, patience=0)
        for table in arguments.tables:
            print(f"\n## By {table}\n")
            print(f"| Algorithm | {table.capitalize()} | Seconds | MB | Fastest peer | Seconds | MB | Time / peer's |")
            print("|---|---|--:|--:|---|--:|--:|--:|")
            for algorithm in arguments.algorithms:
                plain = Case(algorithm, sizes[-1], CONTESTS[algorithm].scene)
                for label, case in TABLES[table](plain, sizes).items():
                    if case not in rows:
                        rows[case] = measure(case, routes, arguments)
                    print(f"| `{algorithm}` | {label} | {rows[case]} |", flush=True)
        inputs.layer.cache_clear()  # a layer must not outlive QGIS


if __name__ == "__main__":
    main()
