"""Bots in containers: from upload to verdict, and a warm league against the same bots as local processes."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from rig import HERE, PIKK, TOKEN, Site

sys.path.insert(0, str(HERE.parent))

from referee.hosting.containers.runtime import base_image
from referee.service.site import Site as StoredSite
from tests.containers import docker
from tests.images import copy_checkout, sample_images

BOTS = ("heuristic", "random")


def upload(archive: Path, data: Path) -> float:
    """Seconds of `pikk submit`, on a new site, so that the upload is not one that it knows."""
    try:
        with Site(data) as site:
            site.call("/health")
            began = time.perf_counter()
            options = ["--name", "sample", "--server", site.url, "--token", TOKEN]
            subprocess.run([*PIKK, "submit", archive, *options], check=True, stdout=subprocess.DEVNULL)
            return time.perf_counter() - began
    finally:
        with closing(StoredSite(data)) as stored:
            for image in docker("images", "-q", "--filter", f"label=pikk.image-of={stored.label}").split():
                docker("rmi", image)


def league(sources: list[str], sets: int, seed: int, out: Path) -> tuple[float, float, int]:
    """Seconds until the first games are stored, games a second from then until the last are, and faults."""
    bots = [f"{name}={source}" for name, source in zip(BOTS, sources)]
    options = map(str, ["--sets", sets, "--seed", seed, "--workers", 1, "--out", out, "--json"])
    games = out / "games.jsonl"
    growth = [(time.perf_counter(), 0)]
    with subprocess.Popen([*PIKK, "league", *bots, *options], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            time.sleep(0.01)
            if games.exists() and (size := games.stat().st_size) > growth[-1][1]:
                growth.append((time.perf_counter(), size))
        if process.returncode or len(growth) < 3:
            sys.exit("The league failed, or was too short to time: try more --sets.")
        faults = sum(row["faults"] for row in json.load(process.stdout)["standings"])
    (began, _), (first, start), *_, (last, end) = growth
    return first - began, games.read_bytes()[start:end].count(b"\n") / (last - first), faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=150, help="of each league")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["upload", "league"])
    settings = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with sample_images(copy_checkout(folder / "checkout"), base_image(), *BOTS) as images:
            if settings.only != "league":
                docker("save", "-o", archive := folder / "sample.tar", images["heuristic"])
                times = [upload(archive, folder / f"site-{run}") for run in range(settings.runs)]
                print(
                    f"upload to verdict, {archive.stat().st_size / 1e6:.0f} MB: median {statistics.median(times):.1f} s"
                    f" of {', '.join(f'{seconds:.1f}' for seconds in times)}",
                    flush=True,
                )
            if settings.only != "upload":
                kinds = {"processes": list(BOTS), "containers": [f"docker:{images[bot]}" for bot in BOTS]}
                ratios = []
                for seed in range(settings.runs):
                    rates = []
                    for kind, sources in kinds.items():
                        start, rate, faults = league(sources, settings.sets, seed, folder / f"{kind}-{seed}")
                        rates.append(rate)
                        print(
                            f"{kind:10}  first set after {start:4.1f} s   then {rate:.1f} games/s   {faults} faults",
                            flush=True,
                        )
                    ratios.append(rates[1] / rates[0])
                print(
                    f"warm containers against processes: median {statistics.median(ratios):.0%}"
                    f" of {', '.join(f'{ratio:.0%}' for ratio in ratios)}"
                )


if __name__ == "__main__":
    main()
