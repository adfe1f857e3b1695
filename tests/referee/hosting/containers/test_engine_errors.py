"""Failures that the engine reports among the steps of an answer whose status is 200."""

from contextlib import closing

import pytest

from referee.errors import RefereeFailure
from referee.hosting.containers import images, runtime
from referee.hosting.containers.engine import Engine, connect
from referee.hosting.instance import StartRefused
from referee.hosting.sources import Source
from tests.uploading import sha256, tiny_image

IMAGE = "sha256:" + "a" * 64
LOADED = {"stream": f"Loaded image ID: {IMAGE}\n"}


def unpacking(cause):
    return {"stream": f"Error unpacking image {IMAGE}: {cause}\n"}


@pytest.fixture
def load(mock_engine, tmp_path):
    def load_with(*steps):
        mock_engine.answers["/images/load"] = (200, *steps)
        content = tiny_image("amd64")
        (upload := tmp_path / sha256(content)).write_bytes(content)
        return images.load(Engine("owner", "run"), Source("image", upload.name), upload)

    return load_with


@pytest.mark.parametrize(
    ("steps", "error", "cause"),
    [
        ([LOADED, unpacking("apply layer error")], StartRefused, "apply layer error"),
        ([LOADED, unpacking("no space left on device")], RefereeFailure, "no space left on device"),
        ([{"errorDetail": {"message": "invalid tar header"}}], StartRefused, "invalid tar header"),
        ([{"error": "old", "errorDetail": {}}], StartRefused, "old"),
    ],
)
def test_a_load_that_fails_is_reported_and_leaves_no_image_to_be_found(
    mock_engine, load, steps, error, cause
):
    assert load(LOADED) == IMAGE
    with pytest.raises(error, match=f"would not load the image: {cause}\\.$") as caught:
        load(*steps)
    assert caught.type is error
    assert (f"/images/{IMAGE}" in dict(mock_engine.asked)) == (LOADED in steps)


def test_a_pull_that_breaks_off_gives_its_own_cause(mock_engine):
    mock_engine.answers["/images/create"] = (
        200,
        {"status": "Pulling"},
        {"errorDetail": {"message": "disk full"}},
    )
    with closing(connect()) as api, pytest.raises(RefereeFailure, match="could not be pulled: disk full"):
        runtime.present(api, "python:3", "The base image")


def test_a_build_needs_no_credential_helper_and_gives_its_own_cause(mock_engine, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"credsStore": "not-installed", "auths": {"a": {"auth": "YTpi"}}}')
    monkeypatch.setattr(runtime, "_library_files", list)
    mock_engine.answers["/images/json"] = (200, [])
    mock_engine.answers["/build"] = (200, {"errorDetail": {"message": "python3: not found"}})
    with closing(connect()) as api, pytest.raises(RefereeFailure, match="be built: python3: not found"):
        runtime.default_runtime(api, IMAGE)
    assert "X-Registry-Config" not in dict(mock_engine.asked)["/build"]
