"""Collects the source of objects, with all that it uses, into one text that needs only NumPy."""

import ast
import dis
import importlib
import inspect
import re
import sys
import sysconfig
import textwrap
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from gymleague.errors import InputError


class _Statement(NamedTuple):
    """A statement of a module, with its comments and the global names that it binds and uses."""

    node: ast.stmt
    text: str
    binds: set[str]
    uses: set[str]


class Pasted:
    """The statements that some objects need, from any modules, in one namespace."""

    def __init__(self) -> None:
        self.imports = {"import numpy as np"}
        self._kept: dict[ModuleType, dict[Any, str]] = defaultdict(dict)
        self._after: dict[ModuleType, set[ModuleType]] = defaultdict(set)
        self._seen: set[tuple[ModuleType, str]] = set()
        self._homes: dict[str, Any] = {}
        self._inner: dict[str, str] = {}  # What is not a module's, such as a closure's variables.

    def text(self) -> str:
        """Return the statements without their `imports`, each module after those it imports."""
        order = TopologicalSorter({module: self._after[module] for module in self._kept})
        parts = [sorted(self._kept[module].items()) for module in order.static_order()]
        texts = [*(text for part in parts for _, text in part), *self._inner.values()]
        spaced = (f"\n\n{t}\n\n" if re.search(r"^(def|class) ", t, re.M) else t for t in texts)
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join(spaced)).strip()

    def value(self, value: Any) -> str:
        """Add what a function, a class or a constant needs, and return an expression for it."""
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType | type):
            module = sys.modules.get(value.__module__)
            found = getattr(module, name := value.__name__, None)
            if module and getattr(found, "py_func", found) is value:
                self.name(module, name)
                return name
            if module and isinstance(value, FunctionType):
                return self._inner_function(module, value)
        elif isinstance(value, np.ndarray | np.generic):
            return f'np.array({self.value(value.tolist())}, "{value.dtype}")[()]'
        elif type(value) in (list, tuple):
            items = "".join(f"{self.value(item)}, " for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        elif type(value) is float:
            return f'float("{value}")'
        elif type(value) in (int, bool, str, type(None)):
            return repr(value)
        raise InputError(f"cannot write {value!r:.60} into the file; define it atop a module")

    def name(self, module: ModuleType, name: str) -> None:
        """Add the statements of a module that bind a global name or fill its value."""
        if (module, name) in self._seen or name not in vars(module) or name.startswith("__"):
            return
        self._seen.add((module, name))
        statements, value = _statements(module), vars(module)[name]
        self._claim(name, value)
        calls = {name: one.uses for one in statements for name in one.binds if _defines(one.node)}
        for place, (node, text, binds, uses) in enumerate(statements):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._import(module, node, name, place)
                continue
            assigns = isinstance(node, ast.Assign | ast.AnnAssign) and binds
            fills = not (_defines(node) or assigns or callable(value) or "__name__" in uses)
            reached = uses.union(*(calls.get(used, ()) for used in uses))
            if name in binds or (fills and name in reached and not inspect.ismodule(value)):
                if hasattr(value, "py_func") and _defines(node):  # Without numba's decorator.
                    text = text[text.index(f"def {name}") :]
                    uses = _names(compile(text, "", "exec"))
                self._kept[module][place, ""] = text
                for used in sorted(uses):
                    self.name(module, used)

    def _import(self, module: ModuleType, node: Any, name: str, place: int) -> None:
        """Add the import of `name` if it is a library's, and else the source behind it."""
        whole = isinstance(node, ast.Import)
        source = "" if whole else "." * node.level + (node.module or "")
        if source == "__future__":
            self.imports.add(ast.unparse(node))
        for alias in node.names:
            if alias.name != "*" and name != (alias.asname or alias.name.partition(".")[0]):
                continue
            value, own = vars(module)[name], name if alias.name == "*" else alias.name
            home = value if whole else importlib.import_module(source, module.__package__)
            if not (whole or hasattr(home, own)):
                continue
            top = home.__name__.partition(".")[0]
            if top == "numpy" or top in sys.stdlib_module_names:
                line = f"import {ast.unparse(alias).replace('*', name)}"
                self.imports.add(line if whole else f"from {source} {line}")
                continue
            if top != "gymleague" and sysconfig.get_path("purelib") in str(home.__file__):
                raise InputError(f"the rules use {top}, and the file has only NumPy; do without it")
            members, line = [own], f"{name} = {own}" * (name != own)
            if inspect.ismodule(value):
                used = re.findall(rf"\b{name}\.(\w+)", inspect.getsource(module))
                home, members = value, sorted(set(used) & vars(value).keys())
                self.imports.add("from types import SimpleNamespace")
                line = f"{name} = SimpleNamespace({', '.join(f'{m}={m}' for m in members)})"
            self._after[module].add(home)
            self._kept[module] |= {(place, name): line} if line else {}
            for member in members:
                self.name(home, member)

    def _inner_function(self, module: ModuleType, function: FunctionType) -> str:
        """Add a lambda or a closure, with the present values of its variables."""
        code, name = function.__code__, function.__name__
        if self._homes.get(name) is function:
            return name
        found: list[Any] = []
        for node in (node for one in _statements(module) for node in ast.walk(one.node)):
            if isinstance(node, ast.FunctionDef) and node.name == name:
                found += [node] * (node.lineno <= code.co_firstlineno + len(node.decorator_list))
            elif isinstance(node, ast.Lambda) and name == "<lambda>":
                body = node.body
                span = body.lineno, body.end_lineno, body.col_offset, body.end_col_offset
                found += [node] * (span in code.co_positions())
        if not found:
            raise InputError(f"cannot find the source of {name} in {module.__name__}; use def")
        node, uses = found[-1], _names(code)
        if isinstance(node, ast.FunctionDef):
            self._claim(name, function)
            node = ast.FunctionDef(**{**vars(node), "decorator_list": []})
            self._inner[name] = ast.unparse(node)
            uses |= _names(compile(self._inner[name], "", "exec")) - {*code.co_freevars}
        for variable, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if (expression := self.value(cell.cell_contents)) != variable:
                self._claim(variable, cell.cell_contents)
                self._inner[variable] = f"{variable} = {expression}"
        for used in sorted(uses):
            self.name(module, used)
        return name if isinstance(node, ast.FunctionDef) else ast.unparse(node)

    def _claim(self, name: str, value: Any) -> None:
        value = getattr(value, "py_func", value)
        other = self._homes.setdefault(name, value)
        if other is not value and not (isinstance(value, int | str) and value == other):
            raise InputError(f"the rules use two different things called {name}; rename one")


def as_function(name: str, body: str) -> str:
    """Return a module's statements as the body of a function, which keeps their names apart."""
    lines, tree = body.split("\n"), ast.parse(body)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    in_strings: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            lines[node.lineno - 1] = lines[node.lineno - 1].replace("global", "nonlocal", 1)
        elif isinstance(node, ast.Constant | ast.JoinedStr) and node not in docstrings:
            in_strings.update(range(node.lineno, node.end_lineno or 0))
    lines = [s if n in in_strings else textwrap.indent(s, "    ") for n, s in enumerate(lines)]
    return "\n".join([f"def {name}():", *lines])


def _statements(module: ModuleType) -> list[_Statement]:
    try:
        return list(_parsed(inspect.getsource(module)))
    except (OSError, TypeError):
        raise InputError(f"{module.__name__} has no source; put the rules in a .py file") from None


@cache
def _parsed(source: str) -> tuple[_Statement, ...]:
    found, lines, end = list[_Statement](), source.split("\n"), 0
    for node in ast.parse(source).body:
        start, end = end, node.end_lineno or 0
        text = "\n".join(lines[start:end]).strip("\n")
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring.
            found[-1:] = [one._replace(text=f"{one.text}\n{text}") for one in found[-1:]]
            continue
        if ";" in lines[end - 1]:  # It may share its line.
            text = ast.unparse(node)
        code = compile(ast.Module([node], []), "", "exec")
        binds = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}
        found.append(_Statement(node, text, binds, _names(code)))
    return tuple(found)


def _defines(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.ClassDef)


def _names(code: CodeType) -> set[str]:
    """Return the global names that some code reads, with the code inside it."""
    steps = list(dis.get_instructions(code))
    inner = (_names(step.argval) for step in steps if isinstance(step.argval, CodeType))
    return {s.argval for s in steps if s.opname in ("LOAD_NAME", "LOAD_GLOBAL")}.union(*inner)
