"""Accuracy on real GPS passes. Give the folder that holds the files which docs/performance.md names."""

import argparse
import time
from pathlib import Path

import numpy as np
import scenes
from scipy.ndimage import median_filter

from linewright.core import average_tracks, points_to_lines

REACH = 15  # metres


def split(rows, keys):
    return [rows[keys == key] for key in np.unique(keys)]


def merged(function, tracks):
    track = np.repeat(range(len(tracks)), list(map(len, tracks)))
    return list(function(np.concatenate(tracks), track=track).geometry)


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def plain_average(tracks, count):
    """Every track at equal shares of its length, in the direction of the longest."""
    even = [scenes.points_at(track, np.linspace(0, scenes.length([track]), count)) for track in tracks]
    longest = max(even, key=lambda track: np.hypot(*(track[0] - track[-1])))
    return np.mean([min(own, own[::-1], key=lambda way: np.abs(way - longest).sum()) for own in even], axis=0)


def against_average(name, function, sets):
    found, seconds = timed(lambda: [merged(function, tracks) for tracks, _ in sets])
    peer_seconds = timed(lambda: [plain_average(tracks, 60) for tracks, _ in sets])[1]
    ours = np.mean([scenes.rms_error(lines, [truth]) for lines, (_, truth) in zip(found, sets)])
    peer = min(
        np.mean([scenes.rms_error([plain_average(tracks, count)], [truth]) for tracks, truth in sets])
        for count in (2, 10, 60)
    )
    single, times = sum(len(lines) == 1 for lines in found), 1000 * np.array([seconds, peer_seconds]) / len(sets)
    print(f"| {name} | {single} of {len(sets)} | {ours / peer:.2f} | {times[0]:.0f} | {times[1]:.1f} |")


def against_smoother(name, logs):
    """Each log is rows of t, x and y, with its true path."""
    errors = []
    for log, truth in logs:
        fixes, step = log[:, 1:], max(scenes.length([truth]) / 1000, 2)
        medians = (median_filter(own, (size, 1), mode="nearest") for own in (fixes, fixes[2:]) for size in (1, 5))
        smoothed = [scenes.smoothed(own, stiffness) for own in medians for stiffness in (0, *np.logspace(-1.5, 3, 10))]
        joined, *others = (scenes.rms_error([line], [truth], step) for line in smoothed)
        ours = scenes.rms_error(list(points_to_lines(fixes, time=log[:, 0]).geometry), [truth], step)
        errors.append([ours, joined, min(joined, *others)])
    ours, joined, peer = np.mean(errors, axis=0)
    print(f"| {name} | {ours:.1f} | {ours / joined:.2f} | {ours / peer:.2f} |")


def share_near(lines, others):
    places = np.concatenate([scenes.points_at(line, np.arange(0, scenes.length([line]), 5)) for line in lines])
    return np.mean(scenes.distances(places, others) < REACH)


def main(folder):
    def table(name, kind=float):
        return np.loadtxt(folder / f"{name}.csv", kind, delimiter=",", skiprows=1)

    passes, paths = table("vincennes_passes", str), table("vincennes_reference", str)
    walks = [
        (split(rows[:, 4:].astype(float), rows[:, 2]), paths[paths[:, 0] == rows[0, 0], 1:].astype(float))
        for rows in split(passes, np.char.add(passes[:, 0], passes[:, 1]))
    ]
    tracks, truth = table("uef_tracks"), table("uef_truth")
    sets = [split(rows[:, 2:], rows[:, 1]) for rows in split(tracks, tracks[:, 0])]
    print("| Data and tool | One line | Error / plain average | ms for a set | Plain average, ms |")
    print("|---|--:|--:|--:|--:|")
    against_average("Vincennes, Points to lines", points_to_lines, walks)
    against_average("Vincennes, Average tracks", average_tracks, walks)
    against_average("UEF, Average tracks", average_tracks, list(zip(sets, split(truth[:, 1:], truth[:, 0]))))

    print("\n| One log | Error, m | Error / joined fixes | Error / tuned smoother |\n|---|--:|--:|--:|")
    for rows in split(passes, passes[:, 1]):
        logs = split(rows, np.char.add(rows[:, 0], rows[:, 2]))
        logs = [(log[:, 3:].astype(float), paths[paths[:, 0] == log[0, 0], 1:].astype(float)) for log in logs]
        against_smoother(f"Vincennes, {len(logs)} walks, {rows[0, 1]}", logs)
    for name in "highway", "city", "canyon":
        against_smoother(f"Drive, {name}", [(table(name), table(f"{name}_truth"))])

    trips, streets = table("athens_tracks"), list(table("athens_streets").reshape(-1, 2, 2))
    print("\n| Athens, given | Precision | Recall | F-score |\n|---|--:|--:|--:|")
    for name, given in {"trips": {"track": trips[:, 0]}, "times": {"time": trips[:, 1]}, "neither": {}}.items():
        lines = list(points_to_lines(trips[:, 2:], **given).geometry)
        precision, recall = share_near(lines, streets), share_near(streets, lines)
        print(f"| {name} | {precision:.2f} | {recall:.2f} | {2 * precision * recall / (precision + recall):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
