"""The services of an image: all that its entry point would start, but for the client of a stack.

They run under supervisord, whose log tells what has become of them.
"""

from __future__ import annotations

import configparser
import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

CLIENT = "program:qcrbox-app-registry-client"
START_SECONDS = 120
# supervisord looks after its children once a second.
NOTICE_SECONDS = 3
EVENT = re.compile(r" (?P<kind>spawned|success|exited|gave up): '?(?P<name>[^ ']+)'? (?P<rest>.*)")
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)


class DoesNotStart(Exception):
    pass


class Death:
    """An end of a service that its configuration does not expect."""

    def __init__(self, name: str, how: str) -> None:
        self.account = f"its service {name} ended while the command ran {how}"
        # A shell around the program passes its signal on as a status.
        signs = [(crash, (crash.name, f"status {128 + crash};")) for crash in CRASHES]
        self.crash = next((int(crash) for crash, own in signs if any(s in how for s in own)), None)


class Services:
    def __init__(self, folder: Path) -> None:
        """Starts them and waits until they run. `folder` takes the log and other files."""
        self.log = folder / "services.log"
        self.log.touch()
        self.unread = self.log.open("rb")
        # By name, those of which the log has no end yet.
        self.pids: dict[str, int] = {}
        self.up: set[str] = set()
        self.deaths: dict[str, Death] = {}
        self.has_given_up = False
        self.settings = read_settings()
        if self.settings.sections():
            self.wait_for(start_supervisord(self.settings, folder, self.log))
            self.deaths.clear()

    def death(self) -> Death | None:
        """The first since they were up."""
        self.catch_up()
        return next(iter(self.deaths.values()), None)

    def wait_for(self, supervisord: subprocess.Popen[bytes]) -> None:
        awaited = [name.split(":", 1)[1] for name in self.settings if name.startswith("program:")]
        end, seemed_up = time.monotonic() + START_SECONDS, False
        while True:
            self.catch_up()
            waiting = [name for name in awaited if not self.is_up(name)]
            if not waiting and seemed_up:
                return
            seemed_up = not waiting
            is_over = supervisord.poll() is not None or time.monotonic() > end
            if waiting and (is_over or self.has_given_up or any(map(self.stays_dead, waiting))):
                said = self.log.read_text(errors="replace")[-2000:]
                raise DoesNotStart(f"its service {', '.join(waiting)} does not start:\n{said}")
            # supervisord may announce a service that is about to die.
            time.sleep(0.1 if seemed_up else 0.02)

    def is_up(self, name: str) -> bool:
        """With `numprocs`, its processes have a number after its name."""
        return any(re.fullmatch(rf"{re.escape(name)}[\W\d_]*", process) for process in self.up)

    def stays_dead(self, name: str) -> bool:
        """supervisord retries a start, but there is none to retry with `startsecs=0`."""
        own = self.settings[f"program:{name}"]
        is_single = own.get("autorestart", "").lower() == "false" and own.get("startsecs") == "0"
        return is_single and name in self.deaths

    def catch_up(self) -> None:
        """Reads the log until it knows of every process that has ended."""
        end = time.monotonic() + NOTICE_SECONDS
        while True:
            for line in self.unread:
                if event := EVENT.search(line.decode(errors="replace")):
                    self.hear(event["kind"], event["name"], event["rest"])
            if all(map(is_alive, self.pids.values())) or time.monotonic() > end:
                return
            time.sleep(0.02)

    def hear(self, kind: str, name: str, rest: str) -> None:
        if kind == "spawned" and (pid := re.fullmatch(r"with pid (\d+)", rest)):
            self.pids[name] = int(pid[1])
        elif name not in self.pids:
            # Any other such line is a service's own output.
            self.has_given_up |= kind == "gave up" and name in self.deaths
        elif kind == "success":
            self.up.add(name)
        elif kind == "exited":
            del self.pids[name]
            if "not expected" in rest:
                self.up.discard(name)
                self.deaths[name] = Death(name, rest)
            else:
                self.up.add(name)


def read_settings() -> configparser.RawConfigParser:
    settings = configparser.RawConfigParser(strict=False, inline_comment_prefixes=(";", "#"))
    if folder := os.environ.get("QCRBOX_SUPERVISORD_CONF_DIR"):
        for file in sorted(filter(Path.is_file, Path(folder).glob("*"))):
            with contextlib.suppress(configparser.MissingSectionHeaderError):
                settings.read_string(file.read_text().replace("%(here)s", folder))
    for section in settings.sections():
        is_service = section.startswith("program:") and section != CLIENT
        if not (is_service and settings[section].getboolean("autostart", True)):
            settings.remove_section(section)
    return settings


def start_supervisord(
    settings: configparser.RawConfigParser, folder: Path, log: Path
) -> subprocess.Popen[bytes]:
    conf = folder / "supervisord.conf"
    settings["supervisord"] = {
        "nodaemon": "true",
        "logfile": os.devnull,
        "logfile_maxbytes": "0",
        "pidfile": str(folder / "supervisord.pid"),
        "childlogdir": str(folder),
    }
    with conf.open("w") as written:
        settings.write(written)
    with log.open("ab") as printed:
        line = ["supervisord", "-c", str(conf)]
        return subprocess.Popen(line, stdout=printed, stderr=printed, start_new_session=True)


def is_alive(pid: int) -> bool:
    try:
        state = Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()[0]
    except OSError:
        return False
    return state != b"Z"
