"""Atomic file writes, and files that carry a format version and a checksum."""

import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import safetensors
import safetensors.numpy

from gymleague.errors import InputError

LOCK_FILE = ".lock"
SCRATCH_SUFFIX = ".gymleague-scratch"
"""The end of the name of a folder in which a file is being written. It holds nothing else."""
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
"""The files that macOS and Windows leave in a folder that was only looked at."""
READER_SECONDS = 10.0 if os.name == "nt" else 0.0
"""How long to wait for a file that is open elsewhere, which Windows can't replace or delete."""
_CLAIMS = f".unfinished{SCRATCH_SUFFIX}"
"""The folder in which `filling` notes what it is about to write, as an empty file of each name."""
_HEAD = '{{"checksum": "{:08x}", '
"""The start of a tree's JSON. A second metadata key would be written in a random order."""

Migration = Callable[[dict[str, Any]], dict[str, Any]]


@dataclass(frozen=True)
class Format:
    """A kind of stored file. To change one, add a migration, which raises its version by one."""

    kind: str
    migrations: Sequence[Migration] = ()
    """The first migration turns content of version 1 into version 2, and so on."""

    @property
    def version(self) -> int:
        """The format version that new files are written in."""
        return len(self.migrations) + 1

    def upgraded(self, content: dict[str, Any], path: Path) -> dict[str, Any]:
        """Return the `content` of the file at `path`, migrated to the current version."""
        version = content.pop("version", None)
        if type(version) is not int or not 1 <= version <= self.version:
            raise InputError(
                f"{path} has format version {version}, and this gymleague reads up to version "
                f"{self.version}; upgrade gymleague"
            )
        try:
            for migrate in self.migrations[version - 1 :]:
                content = migrate(content)
        except (LookupError, TypeError) as error:
            raise InputError(f"{path} is damaged at {error}; restore it from a copy") from None
        except ValueError as error:
            raise InputError(f"{path} is damaged ({error}); restore it from a copy") from None
        return content


@contextmanager
def locked(folder: Path, when_taken: str) -> Iterator[None]:
    """Hold a folder's write lock, or raise `when_taken`. The lock ends with the process."""
    lock = filelock.FileLock(folder / LOCK_FILE, blocking=False, thread_local=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(when_taken) from None
    try:
        yield
    finally:
        lock.release()


def require_vacant(folder: Path) -> None:
    """Refuse a folder that cannot be written, or that holds more than a failed `filling` left."""
    with writing(folder):
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file; give a folder for --out")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"cannot write {folder}: {nearest} is read-only; choose another --out")
        ours = {LOCK_FILE, *LITTER, *(claim.name for claim in folder.glob(f"{_CLAIMS}/*"))}
        if any(p.name not in ours and p.suffix != SCRATCH_SUFFIX for p in folder.glob("*")):
            raise InputError(f"{folder} is not empty; choose another --out")


@contextmanager
def filling(folder: Path, names: Sequence[str]) -> Iterator[None]:
    """Lock a vacant folder, for the block to write the files and subfolders `names` in it.

    If the block fails or is killed the folder stays vacant, and the next call clears its remains.
    """
    with locked(folder, f"another call is writing to {folder}; choose another --out"):
        require_vacant(folder)
        with writing(folder):
            for path in [folder / claim.name for claim in folder.glob(f"{_CLAIMS}/*")]:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            remove_scratch(folder)
            (folder / _CLAIMS).mkdir()
            for name in names:
                (folder / _CLAIMS / name).touch()
        yield
        with writing(folder):
            remove_scratch(folder)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into one line that names the path."""
    try:
        yield
    except (OSError, safetensors.SafetensorError) as error:
        cause = getattr(error, "strerror", None) or error
        in_use = os.name == "nt" and isinstance(error, PermissionError)
        fix = "close any program that has it open," if in_use else "free space"
        raise InputError(f"cannot write {path}: {cause}; {fix} or use another place") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds."""
    # A folder, because safetensors puts a temporary file of its own beside the one that it writes.
    folder = path.with_name(f".{path.name}{SCRATCH_SUFFIX}")
    scratch = folder / path.name
    with writing(path):
        folder.mkdir(exist_ok=True)
        try:
            scratch.touch()
            usual_mode = scratch.stat().st_mode  # safetensors would leave it to its owner alone.
            yield scratch
            scratch.chmod(usual_mode)
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            once_closed(scratch.replace, path)
        finally:
            shutil.rmtree(folder)


def once_closed(action: Callable[..., Any], *arguments: Any) -> Any:
    """Call an `action` on a file, trying again for `READER_SECONDS` while permission is denied."""
    deadline = time.monotonic() + READER_SECONDS
    while time.monotonic() < deadline:
        try:
            return action(*arguments)
        except PermissionError:
            time.sleep(0.02)
    return action(*arguments)


def remove_scratch(folder: Path) -> None:
    """Delete the unfinished files that a killed process left directly in `folder`."""
    for scratch in folder.glob(f".*{SCRATCH_SUFFIX}"):
        shutil.rmtree(scratch)


def write_json(path: Path, form: Format, content: Mapping[str, Any]) -> None:
    """Write a JSON object, stamped with its kind and the format version."""
    with replacing(path) as scratch:
        scratch.write_text(_stamped(form, content, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path, form: Format) -> dict[str, Any]:
    """Read a file that `write_json` wrote, and migrate it to the current version."""
    with _reading(path):
        content = json.loads(path.read_text(encoding="utf-8"))
    return form.upgraded(_of_kind(path, form, content), path)


def write_tree(path: Path, form: Format, tree: Mapping[str, Any]) -> None:
    """Write nested dicts and lists as safetensors: arrays as tensors, the rest as JSON."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray | np.generic) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        arrays[name := str(len(arrays))] = np.asarray(array, order="C")
        return {"$tensor": name}

    rest = _stamped(form, tree, default=set_aside).removeprefix("{")
    text = _HEAD.format(_checksum(rest, arrays)) + rest
    with replacing(path) as scratch:
        safetensors.numpy.save_file(arrays, scratch, {"gymleague": text})


def read_tree(path: Path, form: Format) -> dict[str, Any]:
    """Read and migrate a file that `write_tree` wrote. Nothing in it is ever executed."""
    with _reading(path), safetensors.safe_open(path, "numpy") as file:
        text, arrays = (file.metadata() or {}).get("gymleague", "{}"), {}

        def take_back(node: dict[str, Any]) -> Any:
            if "$tensor" not in node:
                return node
            arrays[node["$tensor"]] = array = file.get_tensor(node["$tensor"])
            return array

        content = _of_kind(path, form, json.loads(text, object_hook=take_back))
        # Version 1 has no checksum, and a future version may compute it in another way.
        if content.pop("checksum", None) and content.get("version") in range(form.version + 1):
            rest = text[len(_HEAD.format(0)) :]
            if text != _HEAD.format(_checksum(rest, arrays)) + rest:
                raise ValueError("its checksum does not match")
    return form.upgraded(content, path)


def _checksum(text: str, arrays: Mapping[str, np.ndarray]) -> int:
    checksum = zlib.crc32(text.encode())
    for array in arrays.values():
        checksum = zlib.crc32(f"{array.dtype.name}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} is missing; check the path or restore the file") from None
    except (OSError, ValueError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is damaged ({error}); restore it from a copy") from None


def _stamped(form: Format, content: Mapping[str, Any], **options: Any) -> str:
    return json.dumps({"format": form.kind, "version": form.version, **content}, **options)


def _of_kind(path: Path, form: Format, content: Any) -> dict[str, Any]:
    if not isinstance(content, dict) or content.pop("format", None) != form.kind:
        raise InputError(f"{path} is not a gymleague {form.kind} file; check the path")
    return content
