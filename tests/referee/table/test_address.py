import time

import pytest

from referee.errors import BotDown
from referee.table.address import Address
from referee.table.clock import run
from referee.table.greeting import greet


@pytest.mark.parametrize(
    ("ip", "permitted"),
    [
        ("192.0.2.7", True),
        ("::ffff:192.0.2.7", True),
        ("192.0.3.7", False),
        ("127.0.0.1", False),
        ("0.0.0.0", False),
        ("::1", False),
    ],
)
def test_only_the_listed_networks_are_permitted(ip, permitted):
    assert Address("http://example.org", within=("192.0.2.0/24",)).permits(ip) is permitted


def test_the_guard_is_on_the_address_that_a_name_leads_to(mock_bot):
    bot = mock_bot()
    url = f"http://localhost:{bot.port}"
    with pytest.raises(BotDown, match="organiser has listed"):
        run(greet(Address(url, within=("127.0.0.2/32",)), 0.2))
    assert bot.calls == []
    assert run(greet(Address(url, within=("127.0.0.1/32",)), 5)).protocol == 1


def test_a_pause_of_the_referee_does_not_use_up_a_bots_time_to_start(mock_bot):
    pauses = [1.5]
    assert run(greet(Address(mock_bot().url), 1, lambda: pauses and time.sleep(pauses.pop()))).protocol == 1
