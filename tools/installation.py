"""The plugin, installed from its ZIP in a QGIS profile of its own and run through qgis_process."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from plugin_zip import build_zip


class RunError(Exception):
    """qgis_process is missing, or reported an error."""


class Installation:
    def __init__(self, folder: Path) -> None:
        # Debian's qgis_process is a wrapper that passes an option which the program beside it refuses.
        program = shutil.which("qgis_process") or ""
        self.program = shutil.which(f"{program}.bin") or program
        if not self.program:
            raise RunError("qgis_process is not on PATH. It comes with QGIS; on Debian, in the package qgis.")
        self.environment = {
            **os.environ,
            "QGIS_CUSTOM_CONFIG_PATH": str(folder.resolve()),
            "QT_QPA_PLATFORM": "offscreen",
            "PROJ_NETWORK": "OFF",
        }
        shutil.unpack_archive(build_zip(folder / "linewright.zip"), folder / "profiles/default/python/plugins")
        self.call("plugins", "enable", "linewright")

    def call(self, *arguments: str) -> str:
        done = subprocess.run([self.program, *arguments], env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RunError(f"qgis_process {' '.join(arguments)}\n{done.stdout}{done.stderr}")
        return done.stdout

    def run(self, algorithm: str, **parameters: object) -> dict[str, Any]:
        """The results of one of the plugin's algorithms or models."""
        return json.loads(self.call(*run_arguments(f"linewright:{algorithm}", parameters)))["results"]


def run_arguments(algorithm: str | Path, parameters: dict[str, object]) -> list[str]:
    """`algorithm` is a full id, or a model's file."""
    return ["run", str(algorithm), "--json", "--", *(f"{key}={value}" for key, value in parameters.items())]
