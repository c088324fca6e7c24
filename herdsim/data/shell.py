"""Commands and options as a user can paste them into a shell."""

import os
import re
import shlex


def quoted(word: object) -> str:
    """A word that a shell takes as text. On Windows, double quotes suit cmd and PowerShell both."""
    text = str(word)
    if os.name == "nt" and not re.search(r'["$`%!\r\n]', text):
        return text if re.fullmatch(r"[\w.:/\\=+-]+", text) else f'"{text}"'
    return shlex.quote(text)


def path_word(path: object) -> str:
    """A path that cannot be taken for an option."""
    text = str(path)
    return "./" + text if text.startswith("-") else text


def column_flag(role: str, name: str) -> str:
    """The option that gives a role to a column."""
    return f"--column {quoted(f'{role}={name}')}"
