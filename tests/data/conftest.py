import pytest


@pytest.fixture
def file(tmp_path):
    """Write a file: bytes as they are, and text with | for each line end."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes(content.replace("|", "\n").encode() if is_text else content)
        return path

    return write
