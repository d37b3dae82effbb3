"""Runs a tool as its dialog would: in the background, with an entry in the history, and loading its result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingAlgRunnerTask,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from qgis.gui import QgsGui

_running: set[Run] = set()  # a task outlives the panel, and needs its context to the end


class Run(QgsProcessingFeedback):
    """`on_end` gets the error, or an empty text."""

    def __init__(self, algorithm: QgsProcessingAlgorithm, values: dict, on_end: Callable[[str], None]) -> None:
        from processing.tools.dataobjects import createContext  # Processing is a plugin too, and may load later

        super().__init__()
        self.algorithm, self.context, self.error = algorithm, createContext(self), ""
        self.on_end: Callable[[str], None] | None = on_end
        output = QgsProcessingOutputLayerDefinition(QgsProcessing.TEMPORARY_OUTPUT, QgsProject.instance())
        values = {**values, "OUTPUT": output}
        self._record(values)
        task = QgsProcessingAlgRunnerTask(algorithm, values, self.context, self)
        task.executed.connect(self._finish)
        _running.add(self)
        QgsApplication.taskManager().addTask(task)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.error = self.error or error
        super().reportError(error, fatalError)

    def abandon(self) -> None:
        self.on_end = None
        self.cancel()

    def _record(self, values: dict[str, Any]) -> None:
        algorithm, context = self.algorithm, self.context
        command = algorithm.asPythonCommand(values, context)
        if not hasattr(QgsGui, "historyProviderRegistry"):  # before QGIS 3.24
            from processing.core.ProcessingLog import ProcessingLog

            ProcessingLog.addToLog(command)
            return
        entry = {
            "python_command": command,
            "algorithm_id": algorithm.id(),
            "parameters": algorithm.asMap(values, context),
        }
        shell_command, is_possible = algorithm.asQgisProcessCommand(values, context)
        entry.update({"process_command": shell_command} if is_possible else {})
        QgsGui.historyProviderRegistry().addEntry("processing", entry)

    def _finish(self, is_done: bool, results: dict[str, Any]) -> None:
        from processing.gui.Postprocessing import handleAlgorithmResults

        _running.discard(self)
        on_end, self.on_end = self.on_end, None
        if on_end:
            if is_done:
                handleAlgorithmResults(self.algorithm, self.context, self)
            on_end(self.error)
