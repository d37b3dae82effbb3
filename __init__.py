"""Linewright: clean lines from noisy points, as a QGIS Processing plugin."""


def classFactory(iface: object) -> object:
    # Imported here so that `linewright.core` works without QGIS.
    from .plugin.plugin import LinewrightPlugin

    return LinewrightPlugin(iface)
