"""The store of uploaded files, and the uploads that are on their way into it."""

from datetime import timedelta

from referee.service.bots.upload_store import LONGEST_WAIT, UploadStore
from referee.store.columns import now

SECOND = timedelta(seconds=1)


def test_an_upload_is_waited_for_from_its_arrival_until_it_is_settled(tmp_path):
    store = UploadStore(tmp_path)
    with store.arrival() as arrived:
        assert store.arrived_by(arrived)
        assert not store.arrived_by(arrived - SECOND)
    assert not store.arrived_by(arrived)


def test_an_upload_is_not_waited_for_without_end(tmp_path):
    times = [now()]
    store = UploadStore(tmp_path, lambda: times[-1])
    with store.arrival() as arrived:
        times.append(arrived + LONGEST_WAIT - SECOND)
        assert store.arrived_by(arrived)
        times.append(arrived + LONGEST_WAIT)
        assert not store.arrived_by(arrived)
