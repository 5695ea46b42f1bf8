"""Runs an application's Python commands and CIF conversions for qcrbox-suite.

Started as `python -c THIS SPEC FOLDER`. It answers each JSON line on standard input with one on
standard output. Imports happen here, once. All other work happens in a forked child, so that no
case sees another's state. With one request as a third argument, it answers that alone, into a
file. That serves a debugger, and macOS, where a fork after imports is unsafe.
"""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

Message = dict[str, Any]
Operation = Callable[[Message], Any]
SPEC = MODULES = Path()
TOOLS = "qcrboxtools.cif.cif2cif"
# This program, where each child is to be started afresh and not forked.
OWN_SOURCE = os.environ.pop("QCRBOX_SUITE_BRIDGE", None)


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
        is_installed = "site-packages" in path or path.startswith(os.path.dirname(os.__file__))
        if MODULES in Path(path).parents and not is_installed:
            raise OSError("read the source")
        return path_stats(self, path)

    loader.path_stats = unless_ours


def load_tools(request: Message) -> bool:
    if request["tools"] == "unneeded":
        return False
    if request["tools"] == "if_installed" and not importlib.util.find_spec("qcrboxtools"):
        return False
    try:
        tools = importlib.import_module(TOOLS)
    except ImportError as error:
        raise NeverStarted(
            f"its CIF conversions need QCrBoxTools, but {sys.executable} cannot import it "
            f"({error}); install it there, or configure another `python`"
        ) from None
    if request["unifies"] and not hasattr(tools, "bytes_to_unified_if_cif"):
        raise NeverStarted(
            f"the QCrBoxTools in {sys.executable} is too old to unify CIF inputs as the latest "
            "QCrBox does, since it has no `bytes_to_unified_if_cif`; upgrade it"
        )
    return True


def import_application(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != "pyqcrbox":
            raise
        stand_in_for_pyqcrbox()
        return importlib.import_module(module)


def load(request: Message) -> bool:
    """Returns whether QCrBoxTools is there."""
    # Python lists each folder of its path, so a command would depend on every file beside the spec.
    is_needed = request["module"] or (MODULES / "qcrboxtools").exists()
    if is_needed and sys.path[0] != str(MODULES):
        sys.path.insert(0, str(MODULES))
    has_tools = load_tools(request)
    if request["module"]:
        module = import_application(request["module"])
        check_signature(request["function"], getattr(module, request["function"]), request["types"])
    return has_tools


def check_signature(name: str, function: Callable[..., Any], types: dict[str, str]) -> None:
    """A container does not start unless its function names each argument, with the right type."""
    arguments = inspect.signature(function).parameters
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    fixes = []
    for wanted, kind in types.items():
        argument = arguments.get(wanted)
        if argument is None or argument.kind not in by_name:
            fixes.append(f"add the named argument `{wanted}: {kind}`")
        elif argument.annotation is not argument.empty and spelling(argument.annotation) != kind:
            fixes.append(f"annotate `{wanted}` as `{kind}`, not `{spelling(argument.annotation)}`")
    for extra in arguments.values():
        is_optional = extra.default is not extra.empty or extra.kind.name.startswith("VAR_")
        if extra.name not in types and not is_optional:
            fixes.append(f"remove `{extra.name}`, which the spec lacks, or give it a default")
    if fixes:
        raise NeverStarted(
            f"a container would refuse the signature of `{name}`; " + "; ".join(fixes)
        )


def spelling(annotation: Any) -> str:
    """An annotation is text already under `from __future__ import annotations`."""
    return annotation.__name__ if isinstance(annotation, type) else str(annotation)


def enter(request: Message) -> None:
    for descriptor, path in enumerate(request.get("streams", []), start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    os.chdir(request["folder"])


def call(request: Message) -> str | None:
    enter(request)
    folder = Path(request["folder"])
    returned = getattr(sys.modules[request["module"]], request["function"])(**request["arguments"])
    if returned is None or returned == "":
        return None
    output = (folder / str(returned)).resolve()
    if output.is_file() and folder not in output.parents:
        # What it wrote under `../` can be seen only from here.
        return shutil.copy(str(output), tempfile.mkdtemp(dir=folder))
    return str(returned)


def format_field(request: Message) -> str:
    return f"{{{request['field']}}}".format(**request["arguments"])


def with_flat_spec(convert: Callable[[str], None]) -> None:
    """QCrBoxTools looks only under `parameters`, and calls `output_block` `select_block`."""
    spec = importlib.import_module("yaml").safe_load(SPEC.read_bytes())
    for command in list(spec["commands"]):
        command.setdefault("name", command.get("callable_name"))
        command["parameters"] = (command.get("parameters") or []) + (command.get("outputs") or [])
        for step in command.get("interactive_lifecycle") or {}:
            spec["commands"].append({**command, "name": f"__interactive_{step}"})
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


def lacks_a_part(error: BaseException) -> bool:
    """Whether a module or a program is missing or unusable, which is no refusal of the input."""
    innermost = traceback.extract_tb(error.__traceback__)[-1]
    is_launch = isinstance(error, OSError) and innermost.name in ("_execute_child", "_posix_spawn")
    is_source = isinstance(error, SyntaxError) and str(error.filename).endswith(".py")
    return is_launch or is_source or isinstance(error, ImportError)


def failure(fault: str | Message, error: str) -> Message:
    return {"ok": False, "error": error, "result": {"fault": fault}}


def attempt(operation: Operation, request: Message) -> Message:
    try:
        return {"ok": True, "result": operation(request)}
    except NeverStarted as error:
        return failure("never_started", str(error))
    except BaseException as error:  # QCrBoxTools raises errors that are not Exceptions.
        # The frames above the application's own are ours, and say nothing to its author.
        frames = error.__traceback__
        while frames and is_plumbing(frames.tb_frame.f_code.co_filename):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        text = f"{type(error).__name__}: {error}"[:20_000]
        if isinstance(error, MemoryError):
            return failure("out_of_memory", text)
        if operation is load:
            return failure("raised", f"it could not be imported: {text}")
        if request["op"] == "call" and lacks_a_part(error):
            return failure("never_started", text)
        return failure("raised", text)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def here(operation: Operation) -> Operation:
    return lambda request: attempt(operation, request)


def memory_file() -> IO[bytes]:
    """A container's disk can be slow to make a file."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("answer"), "w+b")
    return tempfile.TemporaryFile()


def in_child(
    operation: Operation,
    request: Message,
    wait: Callable[[int, Message], int] = lambda child, _: os.waitpid(child, 0)[1],
) -> Message:
    with memory_file() as answer:
        child = os.fork()
        if child == 0:
            try:
                # As an exception, a signal from outside would pass for the command's own failure.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                answer.write(json.dumps(attempt(operation, request)).encode())
                answer.flush()
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(wait(child, request))
        answer.seek(0)
        reply: Message = json.loads(answer.read() or "null") or failure({"exited": status}, "")
        return reply


def in_new_python(request: Message) -> Message:
    with tempfile.NamedTemporaryFile() as answer:
        own = json.dumps({**request, "reply": answer.name})
        words = [sys.executable, "-c", str(OWN_SOURCE), str(SPEC), os.getcwd(), own]
        status = os.waitpid(os.posix_spawn(sys.executable, words, os.environ), 0)[1]
        exited = failure({"exited": os.waitstatus_to_exitcode(status)}, "")
        reply: Message = json.loads(answer.read() or "null") or exited
        return reply


IN_CHILDREN: dict[str, Operation] = {own.__name__: own for own in (call, unify, convert, merge)}


def serve(modules: Path, folder: Path, more: dict[str, Operation]) -> None:
    global MODULES
    MODULES = modules
    # The protocol moves to descriptors that no library prints to or reads from.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = filter(None, sys.path)
    os.chdir(folder)
    ignore_the_applications_bytecode()
    handlers = {"load": here(load), "format": here(format_field)}
    for name, operation in IN_CHILDREN.items():
        handlers[name] = in_new_python if OWN_SOURCE else functools.partial(in_child, operation)
    handlers.update(more)
    for line in requests:
        request = json.loads(line)
        reply = handlers[request["op"]](request)
        print(json.dumps({"id": request["id"], **reply}), file=replies, flush=True)


def answer_alone(request: Message) -> None:
    def import_and_work(request: Message) -> Any:
        import_application(request.get("module", TOOLS))
        return IN_CHILDREN[request["op"]](request)

    is_attached = request["op"] == "call" and "streams" not in request
    if not is_attached:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.path[:] = [str(MODULES), *filter(None, sys.path)]
    ignore_the_applications_bytecode()
    answer = Path(request["reply"]).absolute()
    answer.write_text(json.dumps({"id": request["id"], **attempt(import_and_work, request)}))


if __name__ == "__main__":
    SPEC = Path(sys.argv[1])
    MODULES = SPEC.parent
    if len(sys.argv) > 3:
        answer_alone(json.loads(sys.argv.pop()))
    else:
        serve(MODULES, Path(sys.argv[2]), {})
