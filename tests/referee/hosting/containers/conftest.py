import pytest

from tests.mock_engine import MockEngine


@pytest.fixture
def mock_engine(monkeypatch, tmp_path):
    with MockEngine() as engine:
        monkeypatch.setenv("DOCKER_HOST", engine.host)
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        for name in ("DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "PIKK_SOCKET_VOLUME"):
            monkeypatch.delenv(name, raising=False)
        yield engine
