"""Checks that includes point one way, that the docs' C++ comes from the examples, and that their links lead somewhere."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LEVELS = [{"core", "linalg"}, {"autodiff"}, {"system", "cost", "model"}, {"policy"}, {"sweep"}, {"optimal"},
          {"ndo", "irl", "hinf"}, {"identify", "analysis", "io"}]
METHODS = LEVELS[-2]


def include_faults():
    level = {folder: i for i, folders in enumerate(LEVELS) for folder in folders}
    for header in (ROOT / "include/costate").glob("*/*.hpp"):
        here = header.parent.name
        for there in set(re.findall(r"#include <costate/(\w+)/", header.read_text())) - {here}:
            if level[there] > level[here] or {here, there} <= METHODS:
                yield f"{header}: {here}/ may not include {there}/"


def unindented(text):
    return "\n".join(line.strip() for line in text.strip().splitlines())


def doc_faults():
    examples = [unindented(path.read_text()) for path in (ROOT / "examples").glob("*.cpp")]
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text()
        for block in re.findall(r"```cpp\n(.*?)```", text, re.DOTALL):
            if not any(unindented(block) in example for example in examples):
                yield f"{page}: this code is in no example:\n{block}"
        prose = re.sub(r"```.*?```|`.*?`", "", text, flags=re.DOTALL)
        for link in re.findall(r"\]\((?!http)([^)#]+)", prose):
            if not (page.parent / link).exists():
                yield f"{page}: there is no {link}"


if __name__ == "__main__":
    sys.exit("\n".join([*include_faults(), *doc_faults()]) or None)
