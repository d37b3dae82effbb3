"""Fits in the background, one at a time. A new request cancels the one before."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRectangle,
    QgsTask,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.errors import Cancelled, InputError
from ...gis.framework import Algorithm, Job, catalogue, tr
from ...gis.framework.kinds import Call
from .picture import BordersPainter, Picture, PointsPainter

PATIENCE = 10  # seconds to wait for a cancelled fit when the panel goes
_running: set[FitTask] = set()  # QGIS owns a task, but would not keep its Python half alive


class FitTask(QgsTask):
    def __init__(self, job: Job, paint: Callable[[Job], Picture], on_end: Callable[[Any], None]) -> None:
        flags = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt
        super().__init__(tr("Linewright preview"), flags | getattr(QgsTask.Flag, "Silent", flags))  # since QGIS 3.26
        self.work: Callable[[], Picture] | None = lambda: paint(job)
        self.on_end: Callable[[Any], None] | None = on_end
        self.feedback, self.lock = job.feedback, Lock()
        self.outcome: Picture | Exception | None = Cancelled()
        self.feedback.progressChanged.connect(self.setProgress)

    def run(self) -> bool:
        with self.lock:
            try:
                if self.work and not self.feedback.isCanceled():
                    self.outcome = picture = self.work()
                    _ = picture.indices  # built here, and not on the first move of the mouse
            except Exception as error:  # raised again on the window's thread, unless it is the user's to mend
                self.outcome = error
        return True  # QGIS would announce a failure

    def cancel(self) -> None:
        self.feedback.cancel()
        super().cancel()

    def finished(self, result: bool) -> None:
        on_end, outcome, self.on_end, self.outcome, self.work = self.on_end, self.outcome, None, None, None
        _running.discard(self)
        if on_end:
            on_end(outcome)


class Preview(QObject):
    painted = pyqtSignal(object)  # a `Picture`
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.painter: PointsPainter | BordersPainter | None = None
        self._task: FitTask | None = None
        self._next: FitTask | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def forget_input(self) -> None:
        self.painter = self.painter and self.painter.forget_input()

    def request(
        self, algorithm: Algorithm, values: dict[str, Any], roles: dict[int, str], box: QgsRectangle | None
    ) -> None:
        """Fit as the algorithm would with these values, but only the features in the box if there is one."""
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        call = Call(algorithm, values, context)
        snapshot = catalogue.INPUT.read(call)
        if box is not None:
            snapshot.narrow_to(box)
        kind = BordersPainter if algorithm.name() == "refitlines" else PointsPainter
        self.painter = painter = self.painter if isinstance(self.painter, kind) else kind()
        job = Job(call, algorithm.parameters, {catalogue.INPUT.name: snapshot}, QgsProcessingFeedback(False))
        self._next = FitTask(job, lambda job: painter.paint(job, roles), self._on_end)
        if self._task:
            self._task.cancel()
        else:
            self._start_next()

    def stop(self) -> None:
        """When this returns, nothing runs and nothing of the layer is held."""
        task, self._task, self._next, self.painter = self._task, None, None, None
        if task:
            task.on_end = None
            task.cancel()
            if task.lock.acquire(timeout=PATIENCE):
                task.work = task.outcome = None
                task.lock.release()

    def _start_next(self) -> None:
        self._task, self._next = self._next, None
        if self._task:
            _running.add(self._task)
            QgsApplication.taskManager().addTask(self._task)

    def _on_end(self, outcome: Picture | Exception) -> None:
        self._start_next()
        if isinstance(outcome, Picture):
            self.painted.emit(outcome)
        elif not self.is_busy:
            self.failed.emit(tr("The preview was cancelled.") if isinstance(outcome, Cancelled) else str(outcome))
            if not isinstance(outcome, (Cancelled, InputError)):
                raise outcome
