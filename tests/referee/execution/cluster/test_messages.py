"""The site's and a worker's ends in one process, through Redis. The test takes the place of the worker's executor."""

import queue
import threading
from unittest.mock import Mock, create_autospec

import msgspec
import pytest
from redis import Redis

from referee.execution.cluster import broker
from referee.execution.cluster.executor import Cluster
from referee.execution.cluster.worker_node import WorkerNode
from referee.execution.local_executor import LocalExecutor
from referee.hosting.machine import Machine
from referee.league.batch import Need, Outcome, PlayedSet
from tests.referee.execution.cluster.batches import batch
from tests.running import eventually


def machine():
    made = create_autospec(Machine, instance=True)
    made.memory_budget, made.sandbox_offer.return_value, made.unsent_log.return_value = 2**30, None, b"hello"
    return made


class Link:
    def __init__(self, url):
        self.url, self.site_machine, self.posted = url, machine(), queue.SimpleQueue()
        self.cluster = Cluster(url, self.site_machine, "http://127.0.0.1:1", "token")
        self.executor = create_autospec(LocalExecutor, instance=True)
        self.executor.slots, self.executor.machine = 1, machine()
        self.node = WorkerNode(url, "worker", self.executor, Mock())
        eventually(lambda: self.node.announce() or self.cluster.can_take(Need.NOTHING))

    def send(self):
        self.cluster.submit(batch("1"), self.posted.put)
        return self.take_task()

    def take_task(self):
        with Redis.from_url(self.url) as redis:
            [key] = eventually(lambda: redis.keys("pikk:queue:*"))
            assert 0 < redis.ttl(key) <= 60
        with broker.open_celery(self.url).connection_for_read() as connection:
            [request], *_ = connection.default_channel.basic_get(key.decode(), no_ack=True).payload
        return msgspec.json.decode(request, type=broker.BatchRequest)

    def start(self, request):
        """Gives the function to which the worker's executor posts its results."""
        self.node.renew_leases()
        threading.Thread(target=self.node.play, args=[request], daemon=True).start()
        self.renew_until(self.executor.extend)
        return self.executor.submit.call_args.args[1]

    def renew_until(self, method):
        eventually(lambda: self.node.renew_leases() or method.called)

    def next_posted(self):
        return self.posted.get(timeout=30)


@pytest.fixture
def link(redis):
    made = Link(redis.url)
    yield made
    made.cluster.close()


def test_a_batch_that_winds_down_still_reports_its_sets_its_outcome_and_its_logs(link):
    post = link.start(link.send())
    link.cluster.wind_down("1")
    link.renew_until(link.executor.wind_down)
    link.executor.cancel.assert_not_called()
    results = [PlayedSet(1, [b"\xc3\xa9"], [], restarts={"a": 2}), Outcome(1.5, unplayable={"b": "Damaged."})]
    for result in results:
        post(result)
    assert [link.next_posted(), link.next_posted()] == results
    eventually(lambda: link.site_machine.write_log.call_count == 2)
    link.site_machine.write_log.assert_called_with("b-1", b"hello")


@pytest.mark.parametrize("end", [lambda cluster: cluster.cancel("1"), Cluster.close], ids=["cancel", "close"])
def test_a_worker_stops_a_batch_whose_lease_is_withdrawn(link, end):
    post = link.start(link.send())
    link.executor.cancel.assert_not_called()
    end(link.cluster)
    link.renew_until(link.executor.cancel)
    post(Outcome())


def test_a_task_that_is_delivered_twice_is_played_once(link):
    post = link.start(request := link.send())
    link.node.play(request)
    post(Outcome(1))
    assert (link.next_posted(), link.executor.submit.call_count) == (Outcome(1), 1)


def test_a_batch_that_redis_refused_is_sent_as_soon_as_it_can_be(link):
    with Redis.from_url(link.url) as redis:
        redis.execute_command("ACL", "SETUSER", "default", "-lpush")
        link.cluster.submit(batch("1"), link.posted.put)
        eventually(redis.acl_log)
        redis.execute_command("ACL", "SETUSER", "default", "+lpush")
    assert link.take_task().batch == batch("1")


def test_a_task_from_before_the_sites_restart_is_not_played(link):
    link.node.play(msgspec.structs.replace(link.send(), run="earlier"))
    link.executor.submit.assert_not_called()
