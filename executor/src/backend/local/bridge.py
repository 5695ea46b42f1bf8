"""Runs an application's Python commands and CIF conversions for qcrbox-suite.

Started as `python -c THIS SPEC`. It answers each JSON line on standard input with one on standard
output. Imports happen here, once. All other work happens in a forked child, so that no case sees
another's state.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]
SPEC = Path(sys.argv[1])
TOOLS = "qcrboxtools.cif.cif2cif"


class NeverStarted(Exception):
    """The call does not fit the function, which is not the same as the function failing."""


def stand_in_for_pyqcrbox() -> None:
    """Applications import the server's client at the top, but their commands do not use it."""
    if "pyqcrbox" in sys.modules or importlib.util.find_spec("pyqcrbox"):
        return
    from unittest.mock import MagicMock

    for name in ("", ".sql_models", ".registry", ".registry.client", ".logging"):
        sys.modules["pyqcrbox" + name] = MagicMock()


def ignore_the_applications_bytecode() -> None:
    """Python trusts it if the source has the same size and the same second of change."""
    loader: Any = importlib.machinery.SourceFileLoader
    path_stats = loader.path_stats

    def unless_ours(self: Any, path: str) -> Any:
        if SPEC.parent in Path(path).parents and "site-packages" not in path:
            raise OSError("read the source")
        return path_stats(self, path)

    loader.path_stats = unless_ours


def load(request: Message) -> None:
    if request["tools"]:
        try:
            importlib.import_module(TOOLS)
        except ImportError as error:
            raise NeverStarted(
                f"the spec declares CIF conversions, which need QCrBoxTools, but {sys.executable} "
                f"cannot import it ({error}); install it there, or configure another `python`"
            ) from None
    if request["module"]:
        try:
            module = importlib.import_module(request["module"])
        except ModuleNotFoundError as error:
            if error.name != "pyqcrbox":
                raise
            stand_in_for_pyqcrbox()
            module = importlib.import_module(request["module"])
        validated(getattr(module, request["function"]))


def validated(function: Callable[..., Any]) -> Callable[..., Any]:
    """The server enforces annotations with pydantic. That matters only if there are any."""
    if not getattr(function, "__annotations__", None) or not importlib.util.find_spec("pydantic"):
        return function
    validate_call = importlib.import_module("pydantic").validate_call
    checked: Callable[..., Any] = validate_call(config={"arbitrary_types_allowed": True})(function)
    return checked


def call(request: Message) -> str | None:
    for descriptor, path in enumerate(request["streams"], start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    os.chdir(request["folder"])
    function = getattr(sys.modules[request["module"]], request["function"])
    signature = inspect.signature(function)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
    arguments = {}
    for name, value in request["arguments"].items():
        if name in signature.parameters:
            is_path = signature.parameters[name].annotation in (Path, "Path", "pathlib.Path")
            arguments[name] = Path(value) if is_path else value
        elif takes_any:
            arguments[name] = value
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise NeverStarted(f"its signature does not fit the spec: {error}") from None
    returned = validated(function)(**arguments)
    return None if returned is None else str(returned)


def with_flat_spec(convert: Callable[[str], None]) -> None:
    """QCrBoxTools looks only under `parameters`, and calls `output_block` `select_block`."""
    spec = importlib.import_module("yaml").safe_load(SPEC.read_bytes())
    for command in spec["commands"]:
        command.setdefault("name", command.get("callable_name"))
        command["parameters"] = (command.get("parameters") or []) + (command.get("outputs") or [])
        for parameter in command["parameters"]:
            if "output_block" in parameter:
                parameter["select_block"] = parameter.pop("output_block")
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as file:
        importlib.import_module("yaml").safe_dump(spec, file)
        file.flush()
        convert(file.name)


def unify(request: Message) -> None:
    path = Path(request["path"])
    unified = sys.modules[TOOLS].bytes_to_unified_if_cif(path.read_bytes())
    if unified is not None:
        path.write_bytes(unified)


def convert(request: Message) -> str:
    path = Path(request["path"])
    target = path.with_name(f"{path.stem}-converted.cif")
    names = request["command"], request["parameter"]
    to_specific = sys.modules[TOOLS].cif_file_to_specific_by_yml
    with_flat_spec(lambda spec: to_specific(path, target, spec, *names))
    return str(target)


def merge(request: Message) -> str:
    path, original = Path(request["path"]), Path(request["original"])
    target = original.with_name(f"{path.stem}-merged.cif")
    names = request["command"], request["parameter"]
    to_unified = sys.modules[TOOLS].cif_file_merge_to_unified_by_yml
    with_flat_spec(lambda spec: to_unified(path, target, original, spec, *names))
    return str(target)


def is_plumbing(filename: str) -> bool:
    return filename.startswith("<") or "importlib" in filename


def attempt(operation: Callable[[Message], Any], request: Message) -> Message:
    try:
        return {"ok": True, "result": operation(request)}
    except NeverStarted as error:
        return {"ok": False, "error": str(error), "result": {"started": False}}
    except BaseException as error:  # QCrBoxTools raises errors that are not Exceptions.
        # The frames above the application's own are ours, and say nothing to its author.
        frames = error.__traceback__
        while frames and is_plumbing(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        prefix = "the command could not be imported: " if operation is load else ""
        return {"ok": False, "error": f"{prefix}{type(error).__name__}: {error}"[:20_000]}
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def in_child(operation: Callable[[Message], Any], request: Message) -> Message:
    with tempfile.TemporaryFile() as answer:
        child = os.fork()
        if child == 0:
            try:
                answer.write(json.dumps(attempt(operation, request)).encode())
                answer.flush()
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        answer.seek(0)
        error = f"Python ended with status {status} before it returned"
        crashed = {"ok": False, "error": error, "result": {"status": status}}
        reply: Message = json.loads(answer.read() or "null") or crashed
        return reply


def main() -> None:
    # The protocol moves to descriptors that no library prints to or reads from.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:1] = [str(SPEC.parent)]
    ignore_the_applications_bytecode()
    operations = {"call": call, "unify": unify, "convert": convert, "merge": merge}
    for line in requests:
        request = json.loads(line)
        if request["op"] == "load":
            reply = attempt(load, request)
        else:
            reply = in_child(operations[request["op"]], request)
        print(json.dumps({"id": request["id"], **reply}), file=replies, flush=True)


main()
