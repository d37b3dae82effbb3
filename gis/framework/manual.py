"""The bundled manual, as pages that a browser can show."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

import qgis.utils
from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices, QTextDocument

ROOT = Path(__file__).parents[2]
STYLE = """body { max-width: 60em; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; }
table { border-collapse: collapse; } td { padding: .3em .6em; border: 1px solid #d9dfe4; vertical-align: top; }
td p { margin: 0; } p { white-space: pre-wrap; } img { max-width: 100%; }"""


def manual_url(page: str, heading: str = "") -> str:
    """Of a page of docs/, by its name. Without a window, as in qgis_process, it is the page's own file."""
    file = ROOT / "docs" / f"{page}.md" if qgis.utils.iface is None else _rendered() / "docs" / f"{page}.html"
    url = QUrl.fromLocalFile(str(file))
    if heading:
        url.setFragment(_anchor(heading))
    return url.toString(QUrl.ComponentFormattingOption.FullyEncoded)


def open_manual(page: str) -> None:
    QDesktopServices.openUrl(QUrl(manual_url(page)))


@cache
def _rendered() -> Path:
    """The folder of the pages, which goes when QGIS ends."""
    folder = Path(QgsProcessingUtils.tempFolder(), "linewright-manual")
    (folder / "docs").mkdir(parents=True, exist_ok=True)
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        (folder / page.relative_to(ROOT)).with_suffix(".html").write_text(_as_html(page), "utf-8")
    return folder


def _as_html(page: Path) -> str:
    document = QTextDocument()
    document.setMarkdown(page.read_text("utf-8"))
    body = document.toHtml().partition("<body")[2]
    # Qt fixes every size and margin. Of its styles, only the kind of type stays.
    body = re.sub(r"(?:margin-\w+|font-size|color):[^;\"]+;|font-family:(?![^;]*(?i:mono|courier))[^;\"]+;", "", body)
    body = re.sub(r'(href="[^":]+)\.md\b', r"\1.html", body)
    body = re.sub(r'(?<=<img src=")[^"]+', lambda source: (page.parent / source[0]).as_uri(), body)
    body = re.sub(r"<h\d(?= [^>]*>(.*?)</h\d>)", lambda heading: f'{heading[0]} id="{_anchor(heading[1])}"', body)
    head = f'<meta charset="utf-8"><title>Linewright: {page.stem}</title><style>{STYLE}</style>'
    return f"<!DOCTYPE html><html><head>{head}</head><body{body}"


def _anchor(heading: str) -> str:
    """As Markdown viewers name it."""
    return re.sub(r"<[^>]*>|&\w+;|[^\w -]", "", heading).strip().lower().replace(" ", "-")
