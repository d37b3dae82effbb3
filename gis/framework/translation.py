"""Text that the user sees passes through `tr`."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return QCoreApplication.translate("Linewright", text)
