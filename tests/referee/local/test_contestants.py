import pytest

from protocol.rules import Rules
from referee.errors import BadInput
from referee.local.contestants import parse_contestants


def test_a_path_that_exists_is_a_path_even_with_an_equals_sign(tmp_path):
    for run in ("lr=0.1", "lr=0.2"):
        (tmp_path / "runs" / run).mkdir(parents=True)
        (tmp_path / "runs" / run / "bot.py").touch()
    bots = ["runs/lr=0.1/bot.py", "runs/lr=0.2/bot.py", "a/b=runs/lr=0.2/bot.py", "c/d=random"]
    assert [c.name for c in parse_contestants(bots, Rules(), tmp_path)] == ["lr=0.1", "lr=0.2", "a/b", "c/d"]
    with pytest.raises(BadInput, match=r"runs/lr=0\.3/bot\.py does not exist"):
        parse_contestants(["random", "runs/lr=0.3/bot.py"], Rules(), tmp_path)
