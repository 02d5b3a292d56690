import os
import subprocess
import sys

import pytest

from gymleague.errors import InputError
from gymleague.games.compiled.catalog import compiled_rules
from gymleague.games.kit.native import entry_of
from gymleague.jit import njit


def test_code_with_nowhere_to_be_cached_is_compiled_all_the_same():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # With no file, it has no folder for a cache.
    compiled = njit("int64(int64)", cache=True)(scope["double"])
    assert compiled(21) == 42 and compiled.nopython_signatures


def test_every_module_imports_with_nowhere_to_cache(root):
    names = [
        ".".join(path.relative_to(root).with_suffix("").parts)
        for path in (root / "gymleague").rglob("*.py")
        if "cache=True" in path.read_text(encoding="utf-8")
    ]
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    done = subprocess.run(command, env=nowhere, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_compiled_rules_say_that_they_need_the_compiler(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    with pytest.raises(InputError, match="NUMBA_DISABLE_JIT is set"):
        entry_of(compiled_rules("hex", {"size": 6}))


def test_a_change_in_an_imported_file_is_compiled_afresh(tmp_path, root):
    package = tmp_path / "gymleague"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "jit.py").write_bytes((root / "gymleague/jit.py").read_bytes())
    head = (
        "from gymleague.jit import njit\n{}\n@njit(cache=True)\ndef {}():\n    return {}\n".format
    )
    (package / "outer.py").write_text(head("from gymleague.inner import one", "two", "2 * one()"))
    command = [sys.executable, "-B", "-c", "from gymleague.outer import two; print(two())"]
    for value in (1, 4):
        (package / "inner.py").write_text(head("", "one", value))
        assert int(subprocess.check_output(command, cwd=tmp_path)) == 2 * value
