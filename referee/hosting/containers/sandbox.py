"""One machine's sandbox: gets a source's image ready, and starts seats from it."""

import os
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

# The whole package first: a part of it fails to import while another thread is importing the rest.
import docker

from referee.errors import RefereeFailure
from referee.hosting.containers import images
from referee.hosting.containers.engine import ERRORS, OWNER, Engine, obstacle, our_failure, sweep
from referee.hosting.containers.obstacles import socket_home
from referee.hosting.containers.priority import cgroup_parent
from referee.hosting.containers.profile import Profile, profile_of
from referee.hosting.containers.runtime import base_image, present
from referee.hosting.containers.seat import SOCKETS, ContainerSeat, SandboxConfig
from referee.hosting.reaper import Reaper
from referee.hosting.seat_output import SeatOutput
from referee.hosting.sources import Source


class Sandbox:
    def __init__(self, owner: str, reaper: Reaper, memory: int, upload: Callable[[str], Path]) -> None:
        """This first removes whatever an earlier run of the same owner left behind."""
        self._engine = Engine(owner, reaper.run)
        self._reaper = reaper
        self._memory = memory
        self._upload = upload
        self._config: SandboxConfig | None = None
        self._profiles: dict[Source, Profile] = {}
        self._locks: defaultdict[Source | None, threading.Lock] = defaultdict(threading.Lock)
        self._socket_home = socket_home()
        sweep(OWNER, owner)
        for stale in self._socket_home.glob(f"pikk-{owner}-*"):
            shutil.rmtree(stale, ignore_errors=True)

    def launch(self, source: Source, output: SeatOutput, cpu: int | None) -> ContainerSeat:
        profile = self.profile(source)
        try:
            return ContainerSeat(self._prepare(), profile, output, cpu)
        except RefereeFailure:
            self._profiles.pop(source, None)  # the image may have been pruned
            raise

    def profile(self, source: Source) -> Profile:
        self._engine.await_return()
        self._prepare()
        with self._locks[source], our_failure("it prepared a bot's image"):
            if source not in self._profiles:
                image = source.image if source.kind == "docker" else images.find(self._engine, source)
                image = image or images.load(self._engine, source, self._upload(source.value))
                self._profiles[source] = profile_of(self._engine, image)
            return self._profiles[source]

    def keep_only(self, wanted: Collection[Source]) -> None:
        """Remove the images, and their volumes, that no longer serve. They can be loaded again."""
        busy = [source for source, lock in list(self._locks.items()) if source and lock.locked()]
        removed = images.remove_unwanted(self._engine, [*wanted, *busy])
        for source, profile in list(self._profiles.items()):
            if profile.image in removed:
                self._profiles.pop(source, None)
                for volume in profile.sealed.values():
                    with suppress(*ERRORS):
                        self._engine.api.remove_volume(volume)

    def close(self) -> None:
        self._engine.close()

    def _prepare(self) -> SandboxConfig:
        with self._locks[None]:
            if not self._config:
                if found := obstacle():
                    raise RefereeFailure(str(found))
                with our_failure("it looked for the base image"):
                    base = present(self._engine.api, base_image(), "The base image")
                cgroup = cgroup_parent(self._engine.facts["CgroupDriver"])
                self._config = SandboxConfig(self._engine, base, self._memory, cgroup, *self._socket_folder())
            return self._config

    def _socket_folder(self) -> tuple[Path, docker.types.Mount]:
        """Open to the sidecars' user, but inside a volume or a private folder that no other user can enter."""
        folder = Path(tempfile.mkdtemp(prefix=f"pikk-{self._engine.owner}-", dir=self._socket_home))
        self._reaper.tell(f"sandbox {folder}")
        if volume := os.environ.get("PIKK_SOCKET_VOLUME"):
            mount = docker.types.Mount(SOCKETS, volume)
        else:
            (folder := folder / "seats").mkdir()
            mount = docker.types.Mount(f"{SOCKETS}/{folder.name}", str(folder), type="bind")
        folder.chmod(0o777)
        return folder, mount
