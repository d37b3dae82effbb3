"""How soon the panel shows the fit of 10,000 points after a click, and after a move of the slider."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
from headless import running_qgis
from qgis.core import QgsPointXY, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEventLoop
from qgis_helpers import line_layer, point_layer

from linewright.core import Role

SIZE, REPEATS, TARGET = 10_000, 7, 0.2


def roads(count: int) -> list[np.ndarray]:
    """Fixes every 5 m with 1 m of noise and 1% of blunders, and a corner about every 250 m."""
    rng = np.random.default_rng(0)
    turns = rng.normal(0, 0.4, (count, SIZE // count)) * (rng.random((count, SIZE // count)) < 0.02)
    true = np.cumsum(5 * np.exp(1j * np.cumsum(turns, axis=1)), axis=1) + 3000j * np.arange(count)[:, None]
    noise = rng.normal(0, 1, (*true.shape, 2)) * np.where(rng.random((*true.shape, 1)) < 0.01, 15, 1)
    return list(np.dstack([true.real, true.imag]) + noise + [500_000, 5_000_000])


def measure(layer: QgsVectorLayer, group: str, xy: np.ndarray, arcs: bool = False) -> list[tuple[float, float]]:
    """Seconds of the clock and of the processor, for the first fit, a click and the slider. Drawing counts."""
    from linewright.plugin.panel import Panel

    canvas = QgsMapCanvas()
    canvas.setDestinationCrs(layer.crs())
    canvas.setExtent(layer.extent())
    panel = Panel(canvas)
    panel.show()

    def timed(act: Callable[[], None]) -> tuple[float, float]:
        loop = QEventLoop()
        panel.preview.painted.connect(loop.quit)
        panel.preview.failed.connect(loop.quit)
        start = time.perf_counter(), time.process_time()
        act()
        loop.exec()
        canvas.grab(), panel.grab()
        assert panel.overlay.picture, panel.controls.status.text()
        return time.perf_counter() - start[0], time.process_time() - start[1]

    def pick() -> None:
        panel.controls.layer.setLayer(QgsProject.instance().addMapLayer(layer))
        panel.controls.group.setField(group)
        panel.controls.arcs.setChecked(arcs)

    first = timed(pick)
    panel.controls.roles[Role.DROP].click()
    clicks = [timed(lambda k=k: panel.tool.clicked.emit(QgsPointXY(*xy[1300 * k + 50]))) for k in range(REPEATS)]
    moves = [timed(lambda k=k: panel.controls.slider.setValue(56 + 3 * k)) for k in range(REPEATS)]
    panel.dismantle()
    QgsProject.instance().clear()
    return [first, tuple(np.median(clicks, axis=0)), tuple(np.median(moves, axis=0))]


def main() -> None:
    print(f"Seconds on the clock (of the processor); the target is {TARGET} for a click and the slider.")
    print("| 10,000 points as | First fit | Click | Slider |\n| --- | --- | --- | --- |")
    (one,), many = roads(1), roads(20)
    xy, road = np.vstack(many), np.repeat(np.arange(20), SIZE // 20)
    cases = {
        "One road": (point_layer(one), "", one),
        "One road, shuffled": (point_layer(np.random.default_rng(0).permutation(one)), "", one),
        "One road, with arcs": (point_layer(one), "", one, True),
        "20 roads": (point_layer(xy, road=road), "road", xy),
        "20 roads, with arcs": (point_layer(xy, road=road), "road", xy, True),
        "20 lines, in Refit": (line_layer(many), "", xy),
    }
    for name, case in cases.items():
        times = measure(*case)
        print(f"| {name} |", *(f"{clock:.2f} ({processor:.2f}) |" for clock, processor in times))


if __name__ == "__main__":
    with running_qgis(has_widgets=True):
        main()
