"""The first process of a container that qcrbox-suite starts.

Started as `python -c THIS BRIDGE SERVICES HOME WORK`, with the sources of two more modules. It runs
the bridge, and adds what the runner does by itself on its own machine: moving files, and ending
commands.
"""

from __future__ import annotations

import base64
import contextlib
import ctypes
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path
from typing import Any

Message = dict[str, Any]
HOME, WORK = Path(sys.argv[3]), Path(sys.argv[4])
OURS = Path("/tmp/qcrbox-suite")
SCRATCH = OURS / "tmp"
SCRIPTS_OF_BASE_IMAGE = ("entrypoint.sh", "execute_startup_cmd.sh")

bridge: Any = types.ModuleType("bridge")
exec(sys.argv[1], bridge.__dict__)
services: Any = types.ModuleType("services")
exec(sys.argv[2], services.__dict__)
running: Any = None


class Sources:
    """Hears of changes to the files around the spec, at a cost that their number does not raise."""

    WRITTEN, MOVED, MADE_OR_REMOVED = 0x6, 0xC0, 0x300
    EVENT = struct.Struct("iIII")
    watcher = -1

    def watch(self) -> None:
        libc = ctypes.CDLL(None)
        watcher = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        kinds = self.WRITTEN | self.MOVED | self.MADE_OR_REMOVED
        for folder, below, _ in os.walk(HOME):
            below[:] = [name for name in below if self.holds_sources(Path(folder, name))]
            if libc.inotify_add_watch(watcher, os.fsencode(folder), kinds) < 0:
                return
        self.watcher = watcher

    @staticmethod
    def holds_sources(folder: Path) -> bool:
        is_python = str(folder) == sys.prefix or os.path.isdir(folder / "conda-meta")
        is_passed_over = folder == WORK or folder.name in ("__pycache__", "log", "logs")
        return os.access(folder, os.R_OK) and not (is_python or is_passed_over)

    def are_unchanged(self) -> bool:
        """False if they could not be watched."""
        while self.watcher >= 0:
            try:
                events = os.read(self.watcher, 1 << 16)
            except BlockingIOError:
                return True
            while events:
                _, kind, _, length = self.EVENT.unpack_from(events)
                end = self.EVENT.size + length
                name, events = os.fsdecode(events[self.EVENT.size : end]).rstrip("\0"), events[end:]
                # A service may go on writing to its log, but a new one is a command's.
                is_logged = kind & self.WRITTEN and name.endswith((".log", ".pid"))
                if not is_logged and name not in ("__pycache__", WORK.name):
                    return False
        return False


sources = Sources()


def put(request: Message) -> None:
    path = Path(request["path"])
    if request["first"] and path.parent != WORK:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The image's own may belong to root.
        path.unlink(missing_ok=True)
    mode = 0o755 if request["executable"] else 0o644
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(base64.b64decode(request["data"]))


def make_folder(request: Message) -> None:
    os.makedirs(request["path"], exist_ok=True)


def match_checkout(request: Message) -> None:
    """Leaves no older copy of a script to answer for one that was edited, renamed or deleted."""
    checkout = {HOME / path for path in request["paths"]}
    for folder in {path.parent for path in checkout}:
        for script in [*folder.glob("*.py"), *folder.glob("*.sh")]:
            is_copy = folder == HOME / "bin" and HOME / script.name in checkout
            is_of_base = folder == HOME and script.name in SCRIPTS_OF_BASE_IMAGE
            if script.is_file() and not (script in checkout or is_copy or is_of_base):
                script.unlink()
    for package in (path.with_suffix("") for path in checkout if path.suffix == ".py"):
        # It would be imported in place of the module.
        if (package / "__init__.py").is_file() and package / "__init__.py" not in checkout:
            (package / "__init__.py").unlink()
    # QCrBox's template copies an application's scripts there.
    for copy in (HOME / "bin").glob("*"):
        if HOME / copy.name in checkout and copy not in checkout and not copy.is_symlink():
            mode = copy.stat().st_mode
            copy.unlink()
            Path(shutil.copyfile(HOME / copy.name, copy)).chmod(mode)


def get(request: Message) -> str | None:
    if not os.path.isfile(request["path"]):
        return None
    with open(request["path"], "rb") as file:
        file.seek(request["offset"])
        return base64.b64encode(file.read(request["length"])).decode()


def specs(_: Message) -> list[str]:
    return sorted(map(str, HOME.glob("config_*.y*ml")))


def start(request: Message) -> None:
    global running
    bridge.SPEC = Path(request["spec"])
    WORK.mkdir(exist_ok=True)
    try:
        running = services.Services(OURS)
    except services.DoesNotStart as error:
        raise bridge.NeverStarted(str(error)) from None
    SCRATCH.mkdir(exist_ok=True)
    # Only now, so that no service keeps its files there.
    os.environ["TMPDIR"] = tempfile.tempdir = str(SCRATCH)
    sources.watch()


def reset(_: Message) -> bool:
    for folder in filter(os.listdir, (WORK, SCRATCH)):
        shutil.rmtree(folder)
        folder.mkdir()
    return sources.are_unchanged() and not running.death()


class Overrun(Exception):
    """With the fault that the bridge's protocol has for it."""


def wait_within_limits(child: int, request: Message) -> int:
    """Ends the command at a limit, and in any case all that it has left running."""
    end = time.monotonic() + request["seconds"]
    # Only now, since a child would inherit it. One that has ended already is found at once.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    try:
        while True:
            pid, status = os.waitpid(child, os.WNOHANG)
            if not pid:
                signal.sigtimedwait([signal.SIGCHLD], min(0.05, max(0, end - time.monotonic())))
                pid, status = os.waitpid(child, os.WNOHANG)
            for path, limit in request["limits"]:
                if size_of(path) > limit:
                    raise Overrun({"flooded": limit})
            if pid:
                return status
            if time.monotonic() >= end:
                raise Overrun("timed_out")
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        while any(
            [end_if_of_command(int(pid), child) for pid in os.listdir("/proc") if pid.isdigit()]
        ):
            time.sleep(0.001)


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def end_if_of_command(pid: int, session: int) -> bool:
    """One that has left the command's session is known by its folder."""
    try:
        folder = Path(os.readlink(f"/proc/{pid}/cwd"))
        if pid == session or os.getsid(pid) == session or folder.is_relative_to(WORK):
            os.kill(pid, signal.SIGKILL)
            return True
    except OSError:
        pass
    return False


def call_function(request: Message) -> Message:
    def in_own_session(request: Message) -> Any:
        os.setsid()
        return bridge.call(request)

    reply: Message = bridge.in_child(in_own_session, request, wait_within_limits)
    return reply


def run_program(request: Message) -> Message:
    """Without a fork of this Python, which takes longer than a small program."""
    with open(request["streams"][0], "ab") as stdout, open(request["streams"][1], "ab") as stderr:
        try:
            child = subprocess.Popen(
                request["words"],
                cwd=request["folder"],
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return dict(bridge.failure("never_started", str(error)))
    child.returncode = os.waitstatus_to_exitcode(wait_within_limits(child.pid, request))
    return dict(bridge.failure({"exited": child.returncode}, ""))


def run_command(request: Message) -> Message:
    for stream in request["streams"]:
        Path(stream).write_bytes(b"")
    try:
        reply = call_function(request) if request["op"] == "call" else run_program(request)
    except Overrun as overrun:
        reply = bridge.failure(overrun.args[0], "")
    reply = blame_service(reply, request["streams"][1])
    files = small_files([path for path, _ in request["limits"]])
    return {**reply, "result": {"of_command": reply["result"], "files": files}}


def blame_service(reply: Message, stderr: str) -> Message:
    """A command that fails because its service has died has not refused its input."""
    death = running.death()
    if not death:
        return reply
    with open(stderr, "a") as printed:
        print(death.account, file=printed)
    if death.crash:
        reply = bridge.failure({"exited": -death.crash}, "")
    elif not (reply["ok"] or reply["result"]["fault"] == {"exited": 0}):
        reply = bridge.failure("lost_service", death.account)
    return reply


def small_files(paths: list[str]) -> dict[str, str | None]:
    """Those that fit into the reply, which spares a request for each."""
    files, room = {}, 256 << 10
    for path in paths:
        size = size_of(path)
        if size <= room:
            with contextlib.suppress(OSError):
                files[path] = get({"path": path, "offset": 0, "length": size})
                room -= size
    return files


def main() -> None:
    worker = os.fork()
    if worker == 0:
        OURS.mkdir(exist_ok=True)
        own_operations = (put, make_folder, match_checkout, get, specs, start, reset)
        handlers = {own.__name__: bridge.here(own) for own in own_operations}
        bridge.serve(HOME, HOME, {**handlers, "call": run_command, "program": run_command})
        return
    # The container ends with this process: when the runner has gone, however busy the worker is.
    hangup = select.poll()
    hangup.register(0, select.POLLHUP)
    while not hangup.poll(50):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == worker:
                sys.exit(1)


main()
