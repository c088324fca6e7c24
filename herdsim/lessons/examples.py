"""Copying out the built-in scenarios and the lessons."""

from pathlib import Path

from herdsim.errors import InputError
from herdsim.lessons import lessons
from herdsim.runs.scenarios import built_in_scenarios


def write_examples(folder: str | Path, *, force: bool = False) -> dict[Path, str]:
    """Copy the built-in scenarios and the lessons into a folder. Returns what each file is.

    Raises:
        InputError: If a file there would lose its changes, unless `force` is set.
    """
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder.")
    files = {
        folder / f"{name}.toml": (text.splitlines()[0].removeprefix("# "), text)
        for name, text in built_in_scenarios().items()
    }
    files |= {folder / "lessons" / name: lesson for name, lesson in lessons().items()}
    changed = [
        path.name
        for path, (_, text) in files.items()
        if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text
    ]
    if changed and not force:
        raise InputError(
            f"{folder} already has its own {', '.join(changed)}. Choose another folder, or add "
            "--force to replace."
        )
    for path, (_, text) in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return {path: title for path, (title, _) in files.items()}
