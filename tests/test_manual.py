"""The manual's code runs as it is printed, now and in each release, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from record import recorded

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["docs/python.md", "tests/released/python-0.2.0.md"])
def test_the_python_examples_hold(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_benchmark_replaces_only_its_own_table():
    page = "| A | B |\n|---|---|\n| 1 | 2 |\n\ntext\n\n| C |\n|---|\n| 3 |\n"
    assert recorded(page, "log\n| C |\n|---|\n| 4 |\n") == page.replace("3", "4")
    with pytest.raises(SystemExit):
        recorded(page, "| D |\n|---|\n")
