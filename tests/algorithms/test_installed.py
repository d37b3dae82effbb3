"""The ZIP, installed in a profile of its own and run through qgis_process."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from installation import Installation, RunError
from plugin_zip import build_zip
from qgis_helpers import column, paths

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("profile"))


def test_the_zip_holds_the_plugin_and_nothing_else(tmp_path):
    names = zipfile.ZipFile(build_zip(tmp_path / "linewright.zip")).namelist()
    assert {"linewright/metadata.txt", "linewright/LICENSE", "linewright/__init__.py"} <= set(names)
    assert not [name for name in names if not name.startswith("linewright/") or "test" in name or "pycache" in name]


@pytest.mark.installed
def test_a_gpx_track_becomes_a_line(installation, tmp_path):
    results = installation.run("pointstolines", INPUT=EXAMPLES / "road.gpx", OUTPUT=tmp_path / "road.gpkg")
    assert list(map(len, paths(results["OUTPUT"]))) == [9]


@pytest.mark.installed
def test_bad_input_is_a_failure_that_names_the_cause(installation, tmp_path):
    source = shutil.copy(EXAMPLES / "parcel.csv", tmp_path)
    with pytest.raises(RunError, match="raod"):
        installation.run("pointstolines", INPUT=source, GROUP_EXPRESSION="raod", OUTPUT=tmp_path / "out.gpkg")


@pytest.mark.installed
def test_the_model_of_stages_finds_the_sides_of_a_parcel(installation, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("straights", "points")}
    results = installation.run("straightsbystages", INPUT=EXAMPLES / "parcel.csv", **outputs)
    assert len(paths(results["straights"])) == 6
    assert "P31" not in column(results["points"], "name")


@pytest.mark.installed
def test_the_model_of_a_curve_table_lists_the_radii(installation, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("curves", "alignment")}
    results = installation.run("curvetable", INPUT=EXAMPLES / "centreline.csv", **outputs)
    assert sorted(column(results["curves"], "radius_m")) == pytest.approx([90, 140], rel=0.02)


@pytest.mark.installed
def test_the_model_of_a_check_picks_the_mistyped_shot(installation, tmp_path):
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("lines", "rechecks")}
    results = installation.run("checksurvey", INPUT=EXAMPLES / "parcel.csv", LIMIT=0.15, **outputs)
    assert column(results["rechecks"], "name") == ["P31"]


@pytest.mark.installed
def test_the_worked_examples_give_what_the_manual_says(installation, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (EXAMPLES.parent / "docs" / "examples.md").read_text("utf-8")
    for command in re.findall(r"```sh\nqgis_process (.*?)```", page, re.DOTALL):
        installation.call(*shlex.split(command.replace("\\\n", "")))
    counts = {"road": 1, "sides": 6, "elements": 5, "districts": 3, "strokes": 6, "figures": 5, "lots": 1}
    assert {name: len(paths(str(tmp_path / f"{name}.gpkg"))) for name in counts} == counts


RELOADING = """
import os, sys
import qgis.utils as utils
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback

application = QgsApplication([], False)
application.initQgis()
sys.path.insert(0, sys.argv[1])
utils.plugin_paths = [sys.argv[1]]
utils.updateAvailablePlugins()
for _ in range(2):
    assert utils.loadPlugin("linewright") and utils.startPlugin("linewright")
    tool = application.processingRegistry().createAlgorithmById("linewright:pointstolines")
    results, _ = tool.run({"INPUT": sys.argv[2], "OUTPUT": "memory:"}, QgsProcessingContext(), QgsProcessingFeedback())
    assert utils.unloadPlugin("linewright")
    print(results["LINE_COUNT"], [name for name in sys.modules if name.startswith("linewright")], flush=True)
os._exit(0)
"""


def test_qgis_can_unload_every_module_and_load_them_again(tmp_path):
    shutil.unpack_archive(build_zip(tmp_path / "linewright.zip"), tmp_path)
    command = [sys.executable, "-c", RELOADING, tmp_path, EXAMPLES / "road.gpx"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["1 []", "1 []"], done.stderr


@pytest.mark.installed
def test_a_point_file_without_a_header_is_read_and_never_replaced(installation, tmp_path):
    source = tmp_path / "job.txt"
    source.write_text("1 0 0 5 EP\n2 30 40 5 EP\n")
    results = installation.run("fitline", INPUT=source, COLUMNS="PNEZD", OUTPUT=tmp_path / "job.gpkg")
    assert paths(results["OUTPUT"])[0].round(6).tolist() == [[0, 0, 5], [40, 30, 5]]
    with pytest.raises(RunError, match="REPORT would overwrite INPUT"):
        installation.run("fitline", INPUT=source, COLUMNS="PNEZD", OUTPUT=tmp_path / "job.gpkg", REPORT=source)
