"""The area that TOLERANCE misplaces on a polygon layer in metres, beside Simplify coverage."""

import argparse

import numpy as np
from headless import running_qgis
from qgis_helpers import features, run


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
    counts, errors, _ = np.transpose([figures("native:coveragesimplify", arguments.layer, own) for own in ladder])
    print("| Tolerance, m | Ours | The peer at that tolerance | The peer's misplaced area with our vertices |")
    print("|--:|--:|--:|--:|")
    for tolerance in arguments.tolerances:
        both = [figures(name, arguments.layer, tolerance) for name in ("refitlines", "native:coveragesimplify")]
        cells = " | ".join("{} / {:.2f}% / {:.2f}".format(*own) for own in both)
        print(f"| {tolerance:g} | {cells} | {np.interp(both[0][0], counts, errors):.2f}% |", flush=True)


if __name__ == "__main__":
    with running_qgis():
        main()
