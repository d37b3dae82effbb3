"""Write the tables that a benchmark prints into the manual, each in place of the one with its header.

make bench-accuracy | python3 tools/record.py
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
TABLE = re.compile(r"^(\|.*\n)(?:\|.*\n)+", re.MULTILINE)


def recorded(page: str, printed: str) -> str:
    tables = {table[1]: table[0] for table in TABLE.finditer(printed) if table[0].count("\n") > 2}
    if not tables.keys() & set(TABLE.findall(page)):
        raise SystemExit(f"No printed table has the header of one in {PAGE.name}.")
    return TABLE.sub(lambda old: tables.get(old[1], old[0]), page)


if __name__ == "__main__":
    output = sys.stdin.read()
    PAGE.write_text(recorded(PAGE.read_text("utf-8"), output), "utf-8")
