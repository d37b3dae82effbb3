"""The ways of running a chain of Processing algorithms. Each gives a trial: a function that returns a `Cost`."""

import itertools
from functools import cached_property

from installation import Installation, run_arguments
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterMapLayer,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis_helpers import TEMPORARY, run

from .meter import cost_of_call, cost_of_command


def as_model(steps):
    """Each step's OUTPUT is the next one's INPUT."""
    model = QgsProcessingModelAlgorithm("benchmark")
    model.addModelParameter(QgsProcessingParameterMapLayer("INPUT"), QgsProcessingModelParameter("INPUT"))
    source = Source.fromModelParameter("INPUT")
    for place, (algorithm, parameters) in enumerate(steps, 1):
        child = QgsProcessingModelChildAlgorithm(algorithm)
        child.setChildId(f"step{place}")
        child.addParameterSources("INPUT", [source])
        for name, value in parameters.items():
            child.addParameterSources(name, [Source.fromStaticValue(value)])
        if place == len(steps):
            output = QgsProcessingModelOutput("result", "result")
            output.setChildId(child.childId())
            output.setChildOutputName("OUTPUT")
            child.setModelOutputs({"result": output})
        source = Source.fromChildOutput(model.addChildAlgorithm(child), "OUTPUT")
    model.updateDestinationParameters()
    return model, model.destinationParameterDefinitions()[0].name()


class Routes:
    def __init__(self, folder):
        self.folder, self.serial = folder, itertools.count()

    @cached_property
    def installation(self):
        return Installation(self.folder / "profile")

    def processing_run(self, steps, source):
        def chain():
            results = {"OUTPUT": source}
            for algorithm, parameters in steps:
                results = run(algorithm, results["OUTPUT"], **parameters)
            return results

        return lambda: cost_of_call(chain)

    def model(self, steps, source):
        import processing

        model, output = as_model(steps)
        return lambda: cost_of_call(lambda: processing.run(model, {"INPUT": source, output: TEMPORARY}))

    def qgis_process(self, steps, source):
        """Several steps run as a model, so that QGIS starts once for them too."""
        (algorithm, parameters), output = steps[0], "OUTPUT"
        if len(steps) > 1:
            model, output = as_model(steps)
            algorithm, parameters = self.folder / f"{next(self.serial)}.model3", {}
            model.toFile(str(algorithm))
        program, environment = self.installation.program, self.installation.environment

        def trial():
            result = self.folder / f"{next(self.serial)}.{'tif' if 'houghtransform' in str(algorithm) else 'gpkg'}"
            arguments = run_arguments(algorithm, {"INPUT": source, output: result, **parameters})
            return cost_of_command([program, *arguments], environment)

        return trial
