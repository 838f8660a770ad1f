"""Fill the docs' reference tables from the code. `make docs` runs this, and a test checks that it was run."""

import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from sbl_experiments.figures.tables import markdown
from sbl_experiments.model.scene import Scene
from sbl_experiments.registry import CATALOGUE, solver_class

DOCS = Path(__file__).parent


def fill(text: str, kind: str, make: Callable[[str], str | None]) -> str:
    """Put `make(name)`, unless it is None, between each `<!-- kind: name -->` and the next `<!-- end -->`."""

    def block(match: re.Match[str]) -> str:
        content = make(match[1])
        return match[0] if content is None else f"<!-- {kind}: {match[1]} -->\n{content}\n<!-- end -->"

    return re.sub(rf"<!-- {kind}: (\S+) -->\n.*?<!-- end -->", block, text, flags=re.DOTALL)


def with_reference(text: str) -> str:
    """A page, brought up to date."""
    return fill(fill(text, "keys", _keys), "methods", _methods)


def _keys(name: str) -> str:
    settings = resolve_name(name)
    inherited = Scene.reference() if Scene in settings.__bases__ else []
    rows = [row for row in settings.reference() if row not in inherited]
    return markdown(["Key", "Default", "Meaning"], [[f"`{key}`", default, meaning] for key, default, meaning in rows])


def _methods(task: str) -> str:
    cards = {name: solver_class(task, name).card for name in CATALOGUE[task]}
    rows = [
        [f"`{name}`" + " †" * card.reconstruction, card.summary, "; ".join(card.needs), card.source]
        for name, card in cards.items()
    ]
    return markdown(["Method", "What it is", "Needs", "Source"], rows)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(with_reference(page.read_text("utf-8")), "utf-8")
