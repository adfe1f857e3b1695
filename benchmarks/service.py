"""A league through the site, against the same league from `pikk league`. Both are pinned to one core."""

import statistics
import tempfile
from pathlib import Path

from rig import Site, instant_bot, timed

SETS, BOTS = 24, "abcd"

with (
    tempfile.TemporaryDirectory() as name,
    instant_bot(core=1) as url,
    Site(Path(name) / "data", "--workers", 1, core=0) as site,
):
    bots = site.enter({bot: {"url": f"{url}/{bot}"} for bot in BOTS})
    ratios = []
    for seed in ("1", "2", "3"):
        options = ["--sets", SETS, "--seed", seed, "--workers", 1, "--out", Path(name) / seed]
        command, _ = timed("league", *(f"{bot}={url}/{bot}" for bot in BOTS), *options, core=0)
        _, served = site.play(bots, sets=SETS, seed=seed)
        ratios.append(command / served)
        print(f"pikk league {command:.1f} s   site {served:.1f} s   {ratios[-1]:.0%}", flush=True)
    print(f"median {statistics.median(ratios):.0%}")
