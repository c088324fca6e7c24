"""The lessons: short Jupyter notebooks, which `herdsim examples` copies out."""

import json
from importlib import resources


def lessons() -> dict[str, tuple[str, str]]:
    """The title and the text of each notebook, by its file name, in teaching order."""
    found = {}
    for file in sorted(resources.files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".ipynb"):
            text = file.read_text(encoding="utf-8")
            heading = json.loads(text)["cells"][0]["source"][0]
            found[file.name] = heading.removeprefix("# ").strip(), text
    return found
