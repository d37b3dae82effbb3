"""Writes docs/algorithms.md from what the provider shows in QGIS."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from headless import running_qgis
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingModelAlgorithm,
    QgsProcessingParameterDefinition,
    QgsProcessingProvider,
)

PAGE = Path(__file__).resolve().parents[1] / "docs" / "algorithms.md"
GROUPS = ("fit", "detect", "stages", "models")
FIRST = "pointstolines"  # the main tool
INTRODUCTION = """\
# Algorithm reference

<!-- Written by `make generated` from the algorithms' own help. Edit that, not this page. -->

Only the input and the main output are required. Parameters marked * are under **Advanced Parameters** in the dialog.
On the command line, give a choice by its number. The output layers' fields are in [Outputs](outputs.md).
"""


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(headings), ["---" for _ in headings], *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def meaning(parameter: QgsProcessingParameterDefinition) -> str:
    text, default = parameter.help(), parameter.defaultValue()
    if parameter.type() == "enum":
        text += " Choices: " + ", ".join(f"{index} {name}" for index, name in enumerate(parameter.options())) + "."
    if default is not None and not parameter.isDestination():
        text += f" Default: {str(default).lower()}."
    return text


def section(algorithm: QgsProcessingAlgorithm, described: dict[tuple[str, str], str]) -> str:
    """A parameter that an earlier section has described is only named."""
    rows, repeated = [], {}
    for parameter in algorithm.parameterDefinitions():
        name = f"`{parameter.name()}`" + "*" * bool(parameter.flags() & parameter.Flag.FlagAdvanced)
        first = described.setdefault((parameter.name(), meaning(parameter)), link(algorithm))
        if first == link(algorithm):
            rows.append([name, parameter.description(), meaning(parameter)])
        else:
            repeated.setdefault(first, []).append(name.replace("*", r"\*"))
    is_model = isinstance(algorithm, QgsProcessingModelAlgorithm)
    parts = [f"## {algorithm.displayName()}\n", f"`{algorithm.id()}`\n"]
    paragraphs = algorithm.helpContent()["ALG_DESC"] if is_model else algorithm.shortHelpString()
    parts += [f"{paragraph}\n" for paragraph in paragraphs.splitlines()]
    parts += [table(["Name", "In the dialog", "Meaning"], rows)] if rows else []
    parts += [f"As in {first}: {', '.join(names)}.\n" for first, names in repeated.items()]
    numbers = [f"`{output.name()}`" for output in algorithm.outputDefinitions() if output.type() == "outputNumber"]
    parts += [f"Numbers returned: {', '.join(numbers)}.\n"] if numbers else []
    return "\n".join(parts)


def link(algorithm: QgsProcessingAlgorithm) -> str:
    return f"[{algorithm.displayName()}](#{algorithm.displayName().lower().replace(' ', '-')})"


def page(provider: QgsProcessingProvider) -> str:
    algorithms = sorted(provider.algorithms(), key=lambda own: (GROUPS.index(own.groupId()), own.name() != FIRST))
    index = table(
        ["Group", "Tool", "Purpose"], ([own.group(), link(own), own.shortDescription()] for own in algorithms)
    )
    described: dict[tuple[str, str], str] = {}
    return "\n".join([INTRODUCTION, index, *(section(algorithm, described) for algorithm in algorithms)])


if __name__ == "__main__":
    with running_qgis():
        PAGE.write_text(page(QgsApplication.processingRegistry().providerById("linewright")), "utf-8")
