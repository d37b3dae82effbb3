"""The area that TOLERANCE misplaces on a polygon layer in metres, beside Simplify coverage."""

import argparse

import numpy as np
from headless import running_qgis
from qgis_helpers import features, run

TOOLS = {"Refit": "refitlines", "Simplify coverage": "native:coveragesimplify"}


def figures(name, source, tolerance):
    """The vertices, the misplaced percentage of the area, and the largest move over the tolerance."""
    result = run(name, source, TOLERANCE=tolerance)["OUTPUT"]
    pairs = [(old.geometry(), new.geometry()) for old, new in zip(features(source), features(result))]
    misplaced = sum(old.symDifference(new).area() for old, new in pairs) / sum(old.area() for old, _ in pairs)
    move = max(old.hausdorffDistance(new) for old, new in pairs)
    return sum(new.constGet().nCoordinates() for _, new in pairs), 100 * misplaced, move / tolerance


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layer")
    parser.add_argument("tolerances", type=float, nargs="+")
    arguments = parser.parse_args()
    ladder = np.geomspace(2 * max(arguments.tolerances), min(arguments.tolerances) / 2, 30).tolist()
    counts, errors, _ = np.transpose([figures(TOOLS["Simplify coverage"], arguments.layer, own) for own in ladder])
    print("| Tolerance, m | Tool | Vertices | Misplaced area | Largest move / tolerance |")
    print("|--:|---|--:|--:|--:|")
    for tolerance in arguments.tolerances:
        rows = {name: figures(tool, arguments.layer, tolerance) for name, tool in TOOLS.items()}
        for name, (count, misplaced, move) in rows.items():
            print(f"| {tolerance:g} | {name} | {count:,} | {misplaced:.2f}% | {move:.2f} |")
        count = rows["Refit"][0]
        print(f"| | with as many as Refit | {count:,} | {np.interp(count, counts, errors):.2f}% | |", flush=True)


if __name__ == "__main__":
    with running_qgis():
        main()
