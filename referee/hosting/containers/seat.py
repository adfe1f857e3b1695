"""One seat in the sandbox: the bot's container, and the sidecar that lets the referee reach it."""

import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

from docker.errors import APIError, NotFound
from docker.types import LogConfig, Mount, Ulimit
from msgspec import Struct, structs

from referee.errors import RefereeFailure
from referee.hosting.containers import diagnosis
from referee.hosting.containers.engine import (
    ERRORS,
    Engine,
    close_stream,
    explanation,
    our_failure,
    unavailable,
)
from referee.hosting.containers.priority import STARTING_SHARES, WAITING_SHARES, set_shares
from referee.hosting.containers.profile import NOBODY, Profile
from referee.hosting.instance import MB, SIDECAR_BYTES, StartRefused
from referee.hosting.seat_output import SeatOutput
from referee.table.address import Address

MAX_PROCESSES = 256

_SCRATCH = "rw,exec,nosuid,nodev,size=128m,mode=1777"
_SIDECAR = Path(__file__).with_name("sidecar.py").read_text("utf-8")
SOCKETS = "/sockets"
# Carrying a flood of output costs the engine CPU that other bots need, so past an allowance it is read slowly.
_FREE_OUTPUT = 256 * MB
_SLOW_OUTPUT_A_SECOND = 4 * MB
_LEAST_COST = 1024
_IDLE_NANOSECONDS = 5_000_000
_PORTS_TO_TRY = 3

_LOCKED: dict[str, Any] = {
    "read_only": True,
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges"],
    "log_config": LogConfig(type="none"),
}


class SandboxConfig(Struct, frozen=True):
    """What all of a machine's seats have in common."""

    engine: Engine
    base_image: str
    memory: int
    cgroup: str
    sockets: Path
    socket_mount: Mount
    """Shows `sockets` to a sidecar, as the folder of the same name in /sockets."""


class ContainerSeat:
    def __init__(self, config: SandboxConfig, profile: Profile, output: SeatOutput, cpu: int | None) -> None:
        self._config = config
        self._engine, self._api = config.engine, config.engine.api
        self._socket = config.sockets / f"{token_hex(6)}.sock"
        self._containers: list[str] = []
        self._cpu = cpu
        self._shares = STARTING_SHARES
        self._cpu_used = 0
        self._created_at = time.time()
        self._paused = False
        self.output = output
        self._ended = threading.Event()
        self._state: dict[str, Any] | None = None
        try:
            with our_failure("it started a bot"):
                self._start_bot(profile)
                self._start_sidecar()
        except BaseException:
            self.stop()
            raise
        self.address = Address(
            f"http://127.0.0.1:{diagnosis.PORT}", relay=str(self._socket), container=self._bot
        )

    def _start_bot(self, profile: Profile) -> None:
        memory = self._config.memory
        host = self._api.create_host_config(
            network_mode="none",
            ipc_mode="private",
            init=True,
            tmpfs=dict.fromkeys(("/tmp", *profile.scratch), _SCRATCH),
            mounts=profile.mounts(),
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=MAX_PROCESSES,
            ulimits=[Ulimit(name="nofile", soft=4096, hard=4096), Ulimit(name="core", soft=0, hard=0)],
            cgroup_parent=self._config.cgroup,
            cpu_shares=self._shares,
            cpuset_cpus=None if self._cpu is None else str(self._cpu),
            **_LOCKED,
        )
        environment = {"PORT": str(diagnosis.PORT), "HOME": "/tmp", "PYTHONUNBUFFERED": "1"}
        if profile.home:
            environment["PYTHONUSERBASE"] = f"{profile.home}/.local"
        try:
            self._bot = self._create(profile.image, host, user=profile.user, environment=environment)
            output = self._api.attach(self._bot, stream=True)
            threading.Thread(target=self._copy_output, args=[output], daemon=True).start()
            self._api.start(self._bot)
        except APIError as error:
            if isinstance(error, NotFound) or "no space" in explanation(error):
                raise
            self._check_engine()
            raise StartRefused(f"Docker would not start the bot's image: {explanation(error)}.") from error

    def _start_sidecar(self) -> None:
        config = self._config
        host = self._api.create_host_config(
            network_mode=f"container:{self._bot}",
            mounts=[config.socket_mount],
            mem_limit=64 * MB,
            pids_limit=16,
            **_LOCKED,
        )
        inside = f"{SOCKETS}/{config.sockets.name}/{self._socket.name}"
        command = ["python3", "-I", "-S", "-c", _SIDECAR, inside]
        self._sidecar = self._create(config.base_image, host, user=f"{NOBODY}:{NOBODY}", entrypoint=command)
        try:
            self._api.start(self._sidecar)
        except APIError:
            if self._ended.wait(2):
                return  # the bot exited before its network could be joined, which `ending` will tell
            raise
        for _ in range(3000):
            with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
                probe.connect(str(self._socket))
                return
            time.sleep(0.005)
        raise RefereeFailure(
            f"The sandbox's socket did not appear. {config.base_image} must have python3, and Docker must run on "
            "this machine's own kernel: on macOS and Windows, use Docker Compose."
        )

    def _create(self, image: str, host: Any, **settings: Any) -> str:
        self._containers.append(
            self._engine.create(image, host_config=host, healthcheck={"test": ["NONE"]}, **settings)
        )
        return self._containers[-1]

    def _copy_output(self, output: Any) -> None:
        allowance = _FREE_OUTPUT
        with suppress(*ERRORS, ValueError):
            for part in output:
                self.output.write(part)
                allowance -= max(len(part), _LEAST_COST)
                if allowance < 0:
                    time.sleep(0.02)
                    allowance += _SLOW_OUTPUT_A_SECOND // 50
        close_stream(output)
        self.output.close()
        self._ended.set()

    def ending(self) -> str | None:
        if not self._ended.is_set():
            return None
        if self._state is None:
            with our_failure("it was asked about a bot"):
                # The output ends a moment before the engine has the exit status.
                for _ in range(40):
                    if not (state := self._api.inspect_container(self._bot)["State"])["Running"]:
                        break
                    time.sleep(0.05)
                else:
                    raise RefereeFailure("Docker dropped the connection to a running bot.")
            self._state = state
        if self._out_of_memory:
            how = (
                "ran out of memory"
                if self._state["OOMKilled"]
                else "was killed, most likely for running out of memory"
            )
            return f"{how} (the limit is {self._config.memory // MB} MB)"
        return f"exited with status {self._state['ExitCode']}"

    @property
    def _out_of_memory(self) -> bool:
        """The engine's own flag is not always set in time, so death by SIGKILL counts too."""
        return bool(self._state and (self._state["OOMKilled"] or self._state["ExitCode"] == 137))

    def advice(self) -> str:
        ended = bool(self.ending())
        ports = set() if ended else self._ports()
        return diagnosis.advice(self.output.tail, ended=ended, out_of_memory=self._out_of_memory, ports=ports)

    def wrong_addresses(self) -> list[Address]:
        ports = set() if self.ending() else self._ports()
        wrong = [] if diagnosis.PORT in ports else sorted(ports)[:_PORTS_TO_TRY]
        return [structs.replace(self.address, url=f"http://127.0.0.1:{port}") for port in wrong]

    def _ports(self) -> set[int]:
        with our_failure("it was asked about a bot"):
            tables = self._api.exec_create(self._sidecar, ["cat", "/proc/net/tcp", "/proc/net/tcp6"])
            return diagnosis.listening_ports(self._api.exec_start(tables["Id"]).decode())

    def is_busy(self) -> bool:
        before = self._cpu_used
        with suppress(*ERRORS, KeyError):
            self._cpu_used = int(self._stats()["cpu_stats"]["cpu_usage"]["total_usage"])
            return self._cpu_used - before > _IDLE_NANOSECONDS
        return True

    def favour(self, favoured: bool) -> None:
        shares = STARTING_SHARES if favoured else WAITING_SHARES
        if shares != self._shares and not set_shares(self._bot, shares):
            self.check_host()  # if that finds nothing wrong, the bot has just ended
        self._shares = shares

    def check_host(self) -> None:
        self._check_engine()
        with our_failure("it was asked about a bot"):
            bot, sidecar = (self._api.inspect_container(name)["State"] for name in (self._bot, self._sidecar))
            signalled = self._engine.was_signalled(self._bot, self._created_at)
        # A bot can do none of this to itself. A sidecar that never started found the bot gone already.
        sidecar_stopped = not sidecar["Running"] and sidecar["Status"] != "created"
        if signalled or sidecar_stopped or (bot["Paused"] and not self._paused):
            raise RefereeFailure("A bot's sandbox was stopped from outside, as when Docker restarts.")

    def _check_engine(self) -> None:
        if reason := unavailable():
            raise RefereeFailure(f"{reason}.")

    def wake(self, cpu: int | None) -> bool:
        try:
            if self._ended.is_set():
                return False
            if self._paused:
                self._api.unpause(self._bot)
                self._paused = False
            if cpu not in (None, self._cpu):
                self._api.update_container(self._bot, cpuset_cpus=str(cpu))
                self._cpu = cpu
        except ERRORS:
            return False
        return True

    def rest(self) -> int | None:
        try:
            if not self._paused:
                self._api.pause(self._bot)
                self._paused = True
            used = self._stats()["memory_stats"]
        except ERRORS:
            return None
        cache = used.get("stats", {})
        droppable = sum(cache.get(f"{age}_file", 0) for age in ("inactive", "active"))
        return int(used.get("usage", self._config.memory) - droppable) + SIDECAR_BYTES

    def _stats(self) -> Any:
        return self._api.stats(self._bot, stream=False, one_shot=True)

    def stop(self) -> None:
        self._engine.remove(*self._containers)
        self._socket.unlink(missing_ok=True)
