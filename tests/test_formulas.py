"""docs/formulas.md points at functions that exist."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_formula_names_a_function_of_its_file():
    page = (ROOT / "docs/formulas.md").read_text(encoding="utf-8")
    places = re.findall(r"`([\w/]+\.\w+): (\w+)`", page)
    assert places

    def exists(path, name):
        folder = "python/adaboost_cpp/reference" if path.endswith(".py") else "src"
        file = ROOT / folder / path
        return file.exists() and re.search(rf"\b{name}\b", file.read_text(encoding="utf-8"))

    assert [place for place in places if not exists(*place)] == []
