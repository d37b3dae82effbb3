"""One run of an algorithm: its parameter values, log, progress and results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback

from ...core.base.progress import Progress
from .addresses import Address, destination_of, not_written
from .kinds import Call, Count, File, Parameter, Value

READ_END, FIT_END = 0.2, 0.8  # where the three stages meet on the progress bar


class Log:
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.feedback = feedback
        self.notes: list[str] = []  # all that was logged, for the report

    def log(self, message: str) -> None:
        self.notes.append(message)
        self.feedback.pushInfo(message)

    def warn(self, message: str) -> None:
        self.notes.append(message)
        self.feedback.pushWarning(message)


class Job(Log):
    def __init__(
        self, call: Call, parameters: Sequence[Parameter], layers: dict[str, Any], feedback: QgsProcessingFeedback
    ) -> None:
        super().__init__(feedback)
        self.call = call
        self.layers = layers  # a `Snapshot` of each input, by its parameter's name
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self.results: dict[str, Any] = {}
        self.progress = Progress(lambda share: feedback.setProgress(100 * share), feedback.isCanceled)
        self.reading = self.progress.part(0, READ_END)
        self.fitting = self.progress.part(READ_END, FIT_END)
        self.writing = self.progress.part(FIT_END, 1)

    def value(self, parameter: Parameter[Value]) -> Value:
        """The value of this algorithm's parameter of that name. One that it lacks reads as blank."""
        if parameter.name in self.layers:
            return self.layers[parameter.name]
        own = self.parameters.get(parameter.name)
        return parameter.absent if own is None else own.read(self.call)

    def destination(self, output: Parameter) -> Address:
        return destination_of(output.definition(), self.call.values, self.call.context)

    def write(self, output: File, content: bytes) -> None:
        """Write a file that is wanted, and return its path as a result."""
        path = self.results[output.name] = str(self.value(output))
        try:
            Path(path).write_bytes(content)
        except OSError as error:
            raise not_written(output.name, path, error.strerror) from None

    def count(self, count: Count, number: float | None) -> None:
        """Return a number, if this algorithm declares it."""
        if self.call.algorithm.outputDefinition(count.name):
            self.results[count.name] = number
