"""What holds for every algorithm in the toolbox, and for the plugin's life in QGIS."""

import gc
import re
import weakref
from pathlib import Path

import pytest
import reference
import translations
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtSvg import QSvgRenderer
from qgis_helpers import line_layer, paths, saved

ROOT = Path(__file__).parents[2]
ALGORITHMS = {
    "pointstolines": ("Points to lines", {"SEGMENTS", "POINTS", "REPORT", "CURVES", "PVIS", "LANDXML"}),
    "codestolines": ("Draw lines from survey codes", {"POLYGONS", "PROBLEMS", "SEGMENTS", "POINTS", "REPORT"}),
    "averagetracks": ("Average tracks of one path", {"SEGMENTS", "POINTS", "REPORT"}),
    "fitline": ("Best-fit line", {"POINTS", "REPORT"}),
    "refitlines": ("Refit lines and borders", {"SEGMENTS", "CHANGES", "REPORT"}),
    "regularizebuildings": ("Regularize buildings", {"CHANGES"}),
    "detectlines": ("Detect straight lines in a vector layer", {"POINTS", "REPORT"}),
    "detectrasterlines": ("Detect straight lines in a raster", {"REPORT"}),
    "rastercentrelines": ("Centrelines of a raster mask", {"SEGMENTS", "REPORT"}),
    "polygoncentrelines": ("Centrelines of polygons", {"SEGMENTS", "REPORT"}),
    "houghtransform": ("Fast Hough transform", set()),
    "orderpoints": ("Order points along lines", set()),
    "removeoutliers": ("Remove outliers", {"OUTLIERS"}),
    "segmentpoints": ("Segment points", set()),
}
MODELS = ("checksurvey", "curvetable", "straightsbystages")
Flag = QgsProcessingParameterDefinition.Flag
IS_OLD = Qgis.versionInt() < 34000


def in_toolbox(name):
    return QgsApplication.processingRegistry().algorithmById(f"linewright:{name}")


def test_the_toolbox_holds_the_algorithms_and_the_models(plugin):
    for _ in range(2):
        assert {algorithm.name() for algorithm in plugin.provider.algorithms()} == {*ALGORITHMS, *MODELS}
        plugin.provider.refreshAlgorithms()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_names_that_models_store_stay(name):
    algorithm, (title, optional) = in_toolbox(name), ALGORITHMS[name]
    assert algorithm.displayName() == title
    assert {output.name() for output in algorithm.destinationParameterDefinitions()} == {"OUTPUT", *optional}


@pytest.mark.parametrize("name", [*ALGORITHMS, *MODELS])
def test_everything_is_explained(name):
    algorithm = in_toolbox(name)
    assert algorithm.canExecute()[0]
    assert len(algorithm.tags()) >= 3
    assert algorithm.shortDescription().endswith(".")
    assert "metres" in algorithm.shortHelpString() or "pixels" in algorithm.shortHelpString()
    assert [own.name() for own in algorithm.parameterDefinitions() if not own.help().endswith(".")] == []


@pytest.mark.parametrize("name", ALGORITHMS)
def test_help_states_the_limit(name):
    assert "limit" in in_toolbox(name).shortHelpString()


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"houghtransform"}))
def test_help_says_what_to_try(name):
    assert any(line.startswith("If ") for line in in_toolbox(name).shortHelpString().splitlines())


@pytest.mark.parametrize("name", [*ALGORITHMS, *MODELS])
def test_the_help_button_opens_the_tools_section_of_the_manual(name):
    url = QUrl(in_toolbox(name).helpUrl())
    assert f'id="{url.fragment()}"' in Path(url.toLocalFile()).read_text("utf-8")


def test_the_manual_has_all_that_its_pages_link_to():
    folder = Path(QUrl(in_toolbox("fitline").helpUrl()).toLocalFile()).parent
    texts = [page.read_text("utf-8") for page in folder.glob("*.html")]
    links = {link for text in texts for link in re.findall(r'(?:href|src)="([^"#]+\.(?:md|html|png))', text)}
    assert len(links) > 10
    assert [
        link for link in links if "http" not in link and not (folder / (QUrl(link).toLocalFile() or link)).exists()
    ] == []


@pytest.mark.parametrize("word", ["building", "footprint", "regularize", "straighten", "generalise", "bearing"])
def test_a_search_finds_a_tool(word):
    assert any(word in in_toolbox(name).tags() for name in ALGORITHMS)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_each_algorithm_has_an_icon_of_its_own(name):
    algorithm = in_toolbox(name)
    assert Path(algorithm.svgIconPath()).stem == name
    assert QSvgRenderer(algorithm.svgIconPath()).isValid()
    assert not algorithm.icon().pixmap(16).isNull()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_dialog_is_short_and_needs_only_the_input(name):
    inputs = [own for own in in_toolbox(name).parameterDefinitions() if not own.isDestination()]
    assert len([own for own in inputs if not own.flags() & Flag.FlagAdvanced]) <= 5
    assert [own.name() for own in inputs if not own.checkValueIsAcceptable(own.defaultValue())] == ["INPUT"]


@pytest.mark.parametrize("name", [*ALGORITHMS, *(() if IS_OLD else MODELS)])  # QGIS 3.22 runs no model on a thread
def test_runs_leave_the_window_free(name):
    assert not in_toolbox(name).flags() & QgsProcessingAlgorithm.Flag.FlagNoThreading


@pytest.mark.skipif(IS_OLD, reason="its batch dialog cannot be given rows")
@pytest.mark.parametrize("name", ["pointstolines", "fitline", "detectlines", "refitlines"])
def test_the_batch_dialog_runs_every_row_with_outputs_left_blank(name, tmp_path, without_window, monkeypatch):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    errors = []
    monkeypatch.setattr("sys.excepthook", lambda _, error, __: errors.append(str(error)))  # QGIS installs one too
    dialog = BatchAlgorithmDialog(in_toolbox(name).create())
    panel, source = dialog.mainWidget(), saved(line_layer([[[0, 0], [50, 0], [100, 0]]]), tmp_path / "in.gpkg")
    panel.addRow(2 - panel.batchRowCount())
    for row in range(2):
        panel.wrappers[row][panel.parameter_to_column["INPUT"]].setParameterValue(source, QgsProcessingContext())
        for output, file in {"OUTPUT": f"{row}.gpkg", **({"REPORT": "1.html"} if row else {})}.items():
            panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column[output]).setValue(str(tmp_path / file))
    dialog.show()  # QGIS takes a hidden dialog for one that was closed, and deletes it when its batch ends
    dialog.runAlgorithm()
    while not dialog.runButton().isEnabled() or QgsApplication.taskManager().countActiveTasks():
        QgsApplication.processEvents()
    dialog.close()
    assert [len(paths(str(tmp_path / f"{row}.gpkg"))) for row in range(2)] == [1, 1]
    assert "<h1>" in (tmp_path / "1.html").read_text("utf-8")
    assert [error for error in errors if "addResult" not in error] == []  # QGIS 3.44 fails to list any HTML file


def test_unloading_leaves_nothing_and_reloading_works(plugin):
    provider = weakref.ref(plugin.provider)
    plugin.unload()
    gc.collect()
    try:
        assert provider() is None
        assert not [own for own in QgsApplication.processingRegistry().algorithms() if "linewright" in own.id()]
    finally:
        plugin.initGui()
    assert len(plugin.provider.algorithms()) == len(ALGORITHMS) + len(MODELS)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_translator_sees_all_that_a_dialog_shows(name, source_texts):
    algorithm = in_toolbox(name)
    shown = [algorithm.displayName(), algorithm.group(), algorithm.shortDescription(), algorithm.shortHelpString()]
    for parameter in algorithm.parameterDefinitions():
        shown += [parameter.description(), parameter.help(), *getattr(parameter, "options", list)()]
    untranslated = "\n".join(shown)
    for text in sorted(source_texts, key=len, reverse=True):
        untranslated = untranslated.replace(text, "")
    assert untranslated.split() == []


@pytest.fixture(scope="module")
def source_texts():
    return set(translations.source_texts())


@pytest.mark.skipif(IS_OLD, reason="it names the outputs of models differently")
def test_the_reference_page_is_current(plugin):
    assert reference.PAGE.read_text("utf-8") == reference.page(plugin.provider), "run: make generated"
