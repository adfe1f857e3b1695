"""The contexts are made by the real `docker` command, in a folder of the test's own."""

import shutil

import pytest

from referee.hosting.containers.contexts import client_settings
from referee.hosting.containers.engine import unavailable
from tests.containers import docker
from tests.running import free_port, need


@pytest.fixture
def hosts(mock_engine, monkeypatch):
    need(shutil.which("docker"), "the docker command")
    monkeypatch.delenv("DOCKER_HOST")
    hosts = {"rootless": mock_engine.host, "stopped": f"tcp://127.0.0.1:{free_port()}"}
    for name, host in hosts.items():
        docker("context", "create", name, "--docker", f"host={host}")
    return hosts


@pytest.mark.slow
def test_the_engine_is_the_one_that_the_docker_command_would_use(hosts, monkeypatch):
    def chosen():
        host = client_settings()["base_url"]
        assert host == docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
        return host

    assert client_settings() == {}
    monkeypatch.setenv("DOCKER_CONTEXT", "rootless")
    assert chosen() == hosts["rootless"]
    docker("context", "use", "stopped")
    assert (chosen(), unavailable()) == (hosts["rootless"], None)
    monkeypatch.delenv("DOCKER_CONTEXT")
    assert chosen() == hosts["stopped"]
    assert unavailable() == f"Docker cannot be used: it does not answer at {hosts['stopped']}"
    monkeypatch.setenv("DOCKER_HOST", hosts["rootless"])
    assert chosen() == hosts["rootless"]


def test_a_context_that_is_missing_is_not_replaced_by_another_engine(mock_engine, monkeypatch, tmp_path):
    monkeypatch.delenv("DOCKER_HOST")
    (tmp_path / "config.json").write_text('{"currentContext": "desktop-linux"}')
    assert "its context 'desktop-linux' is missing" in unavailable()
