"""The store of uploaded files, and the uploads that are on their way into it."""

import errno
import os
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from referee.errors import DamagedUpload
from referee.service.bots import upload_store
from referee.service.bots.upload_store import LONGEST_WAIT, UploadStore
from referee.service.bots.uploads import source_file
from referee.store.backup import back_up
from referee.store.columns import now
from tests.referee.service.bots.stored_site import add

SECOND = timedelta(seconds=1)


def test_an_upload_is_waited_for_from_its_arrival_until_it_is_settled(tmp_path):
    store = UploadStore(tmp_path)
    with store.arrival() as arrived:
        assert store.arrived_by(arrived)
        assert not store.arrived_by(arrived - SECOND)
    assert not store.arrived_by(arrived)


def test_an_upload_is_stored_where_only_a_file_open_for_writing_can_be_synced(tmp_path, monkeypatch):
    def open_as_windows_does(path, flags):
        if Path(path).is_dir():
            raise PermissionError(errno.EACCES, "Permission denied")
        return os.open(path, flags)

    synced = []
    windows = vars(os) | {
        "open": open_as_windows_does,
        "fsync": lambda file: synced.append(os.write(file, b"")),
    }
    monkeypatch.setattr(upload_store, "os", SimpleNamespace(**windows))
    monkeypatch.setattr(upload_store, "sys", SimpleNamespace(platform="win32"))
    store = UploadStore(tmp_path)
    with store.draft(None) as draft:
        draft.write_bytes(b"print(1)")
        with store.adding(draft, digest := store.seal(draft)):
            pass
    assert (store.checked(digest).read_bytes(), len(synced)) == (b"print(1)", 1)


def test_an_upload_is_not_waited_for_without_end(tmp_path):
    times = [now()]
    store = UploadStore(tmp_path, lambda: times[-1])
    with store.arrival() as arrived:
        times.append(arrived + LONGEST_WAIT - SECOND)
        assert store.arrived_by(arrived)
        times.append(arrived + LONGEST_WAIT)
        assert not store.arrived_by(arrived)


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda path: path.write_bytes(b"print("), "is damaged"),
        (lambda path: path.write_bytes(b"print(2)"), "is damaged"),
        (lambda path: path.unlink(), "is missing"),
    ],
    ids=["cut", "changed", "missing"],
)
def test_a_damaged_file_is_found_wherever_it_is_used_and_sending_it_again_repairs_it(
    site, tmp_path, harm, words
):
    whole = add(site, b"print(0)", name="other")
    harm(site.uploads.path(add(site, b"print(1)")))
    with pytest.raises(DamagedUpload, match=words):
        source_file(site, site.team, "bot", 1)
    with pytest.raises(DamagedUpload, match=f"version 1 of bot .* {words}"):
        back_up(site.folder, tmp_path / "first", None)
    assert (tmp_path / "first/pikk.sqlite").exists()
    assert (tmp_path / "first/uploads" / whole).read_bytes() == b"print(0)"

    add(site, b"print(1)")
    assert source_file(site, site.team, "bot", 1)[0].read_bytes() == b"print(1)"
    back_up(site.folder, tmp_path / "second", None)
