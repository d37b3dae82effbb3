"""Starts or updates a translation for Qt Linguist: python tools/translations.py LANGUAGE, such as de or pt_BR.

Qt's own extractors file each string under the class that it stands in, where `tr` would not find it.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

ROOT = Path(__file__).resolve().parents[1]
CONTEXT = "Linewright"


def source_texts() -> Iterator[str]:
    for path in sorted(path for package in ("algorithms", "gis", "plugin") for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "tr":
                if not isinstance(node.args[0], ast.Constant):
                    raise ValueError(f"{path}:{node.lineno}: tr takes a literal, or no translator sees the text")
                yield str(node.args[0].value)


def update(path: Path, language: str) -> None:
    """Translations of the texts that are still in use are kept."""
    known = {old.findtext("source"): old for old in ElementTree.parse(path).iter("message")} if path.exists() else {}
    root = Element("TS", version="2.1", language=language)
    context = SubElement(root, "context")
    SubElement(context, "name").text = CONTEXT
    for text in dict.fromkeys(source_texts()):
        if text in known:
            context.append(known[text])
        else:
            message = SubElement(context, "message")
            SubElement(message, "source").text = text
            SubElement(message, "translation", type="unfinished")
    ElementTree.indent(root)
    path.parent.mkdir(exist_ok=True)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


if __name__ == "__main__":
    target = ROOT / "plugin" / "i18n" / f"linewright_{sys.argv[1]}.ts"
    update(target, sys.argv[1])
    print(target)
