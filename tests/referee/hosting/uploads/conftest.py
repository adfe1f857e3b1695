import pytest


@pytest.fixture
def upload(tmp_path):
    def write(data):
        (tmp_path / "upload").write_bytes(data)
        return tmp_path / "upload"

    return write
