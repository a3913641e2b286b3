import pytest

from newsift.inputs import check_inputs, read_input


@pytest.fixture
def read(tmp_path):
    """Save a file under this name, and read it as a command would."""

    def read(name, content=None, **columns):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        check_inputs([str(path)], columns)
        return list(read_input(str(path), columns=columns))

    return read
