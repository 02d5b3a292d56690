"""Translates a torch module into a Python function of NumPy arrays, one line for each operation."""

import operator
import re
import warnings
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from gymleague.errors import InputError
from gymleague.players.export.runtime import layers

_INFIX = {"mul": "*", "div": "/", "floordiv": "//", "bitwise_and": "&", "bitwise_or": "|"}
_INFIX |= {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_INFIX |= {"add": "+", "sub": "-", "mm": "@", "bmm": "@", "matmul": "@"}
_UNARY = ("abs", "exp", "log", "sqrt", "tanh", "floor", "round", "isnan", "logical_not")
OPERATIONS = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _INFIX.items()},
    **{name: f"np.{name}({{0}})" for name in _UNARY},
    **{name: f"np.{name}({{0}}, {{1}})" for name in ("minimum", "maximum", "logical_and")},
    **{name: f"np.{name}({{0}}, {{dim}}, keepdims={{keepdim}})" for name in ("sum", "mean")},
    **{name: f"np.{name}({{0}}, {{dim}}, keepdims={{keepdim}})" for name in ("amax", "amin")},
    **dict.fromkeys(("clone", "alias", "detach", "lift_fresh_copy", "_to_copy"), "{0}"),
    **dict.fromkeys(("view", "_unsafe_view"), "{0}.reshape({1})"),
    "argmax": "{0}.argmax({dim}, keepdims={keepdim})",
    "cumsum": "{0}.cumsum({dim})",
    "neg": "-{0}",
    "pow": "{0} ** {1}",
    "rsqrt": "{0} ** -0.5",
    "reciprocal": "1 / {0}",
    "relu": "np.maximum({0}, 0)",
    "sigmoid": "0.5 + 0.5 * np.tanh(0.5 * {0})",
    "clamp": "np.clip({0}, {1}, {2})",
    "where": "np.where({0}, {1}, {2})",
    "_softmax": "np.exp(log_softmax({0}, {dim}))",
    "_log_softmax": "log_softmax({0}, {dim})",
    "linear": "{0} @ {1}.T + {bias}",
    "conv2d": "conv2d({0}, {1}, {2}, {3}, {4}, {5}, {6})",
    "layer_norm": "layer_norm({0}, {1}, {2}, {3}, {4})",
    "_native_batch_norm_legit_no_training": "[batch_norm({0}, {1}, {2}, {3}, {4}, {eps})]",
    "embedding": "{0}.take({1}, 0)",
    "index_select": "{0}.take({2}, {dim})",
    "gather": "np.take_along_axis({0}, {2}, {dim})",
    "scatter": "put({0}, {2}, {3}, {dim})",
    "index": "{0}[{1}]",
    "index_put": "put({0}, {1}, {2})",
    "nonzero": "np.argwhere({0})",
    "getitem": "{0}[{1}]",
    "select": "{0}[{before}{2}]",
    "slice": "{0}[{before}{2}:{3}:{4}]",
    "split_with_sizes": "np.split({0}, np.cumsum({1})[:-1], {dim})",
    "cat": "np.concatenate({0}, {dim})",
    "constant_pad_nd": "pad({0}, {1}, {2})",
    "permute": "{0}.transpose({1})",
    "squeeze": "{0}.squeeze({dim})",
    "unsqueeze": "np.expand_dims({0}, {dim})",
    "expand": "{0} * np.ones(np.abs({1}), bool)",
    "sym_size": "{0}.shape[{dim}]",
    "scalar_tensor": "np.array({0})",
    "arange": "np.arange({0}, {1}, {2})",
    "full": "np.full({0}, {1})",
    "full_like": "np.full_like({0}, {1})",
    "rand_like": "noise().random({0}.shape, np.float32)",
    "randn_like": "noise().standard_normal({0}.shape, np.float32)",
}
"""The NumPy form of each of torch's operations, in which arguments go by position or by name."""
_UNSUPPORTED_OPTIONS = {"alpha": 1, "rounding_mode": None, "accumulate": False, "decimals": 0}


def translate(
    module: nn.Module, inputs: dict[str, torch.Tensor], outputs: tuple[str, ...]
) -> tuple[str, dict[str, torch.Tensor]]:
    """Return the source of `graph(weights, *inputs)`, and the weights by their names in `module`.

    The function takes batches of any size, and returns those of `outputs` that the module gives.
    """
    batch, decompositions = torch.export.Dim.DYNAMIC, torch.export.default_decompositions()
    for operation in list(decompositions.keys()):
        if _name(operation) in OPERATIONS:
            decompositions.pop(operation)
    with warnings.catch_warnings(action="ignore"):  # They are of torch's own internals.
        shapes = [{0: batch}] * len(inputs)
        program = torch.export.export(module, (*inputs.values(),), dynamic_shapes=shapes)
        program = program.run_decompositions(decompositions)
    *nodes, last = program.graph.nodes
    given = dict(zip(program.call_spec.out_spec.context, last.args[0], strict=True))
    results = {name: given[name] for name in outputs if name in given}
    needed = set(results.values())
    for node in reversed(nodes):
        needed.update(node.all_input_nodes if node in needed else ())
    stored = {spec.arg.name: str(spec.target) for spec in program.graph_signature.input_specs}
    tensors, weights, names = program.state_dict | program.constants, {}, {}
    lines = [f"def graph(weights, {', '.join(inputs)}):"]
    # Each line is run, to see where NumPy promotes to another dtype than torch does.
    scope: dict[str, Any] = vars(layers) | {name: one.numpy() for name, one in inputs.items()}
    scope["weights"] = {}
    for node in filter(needed.__contains__, nodes):
        if node.op == "placeholder":
            names[node] = node.name
            if (key := stored[node.name]) in tensors:
                weights[key], names[node] = tensors[key], f'weights["{key}"]'
                scope["weights"][key] = tensors[key].numpy(force=True)
            continue
        value = eval(code := _expression(node, names), scope)
        if isinstance(expected := node.meta.get("val"), torch.Tensor):
            dtype = str(expected.dtype).removeprefix("torch.")
            if getattr(value, "dtype", "object") != dtype:
                value = eval(code := f'np.asarray({code}, "{dtype}")', scope)
        if code not in names.values():
            name = f"{_name(node.target).strip('_')}_{len(lines)}"
            lines.append(f"    {name} = {code}")
            scope[name], code = value, name
        names[node] = code
    returned = ", ".join(f'"{key}": {names[node]}' for key, node in results.items())
    return "\n".join([*lines, f"    return {{{returned}}}"]), weights


def _name(operation: Any) -> str:
    return operation.__name__.partition(".")[0].replace(operator.truediv.__name__, "div")


def _expression(node: fx.Node, names: dict[fx.Node, str]) -> str:
    """Return the NumPy expression for a node, whose inputs have these `names`."""
    name, arguments = _name(node.target), dict[Any, Any](enumerate(node.args))
    if schema := getattr(node.target, "_schema", None):
        arguments = {
            one.name: arguments.get(place, node.kwargs.get(one.name, one.default_value))
            for place, one in enumerate(schema.arguments)
        }
    odd = [key for key, usual in _UNSUPPORTED_OPTIONS.items() if arguments.get(key, usual) != usual]
    if name not in OPERATIONS or odd or isinstance(arguments.get("padding"), str):
        raise InputError(
            f"the network uses {node.target}{' with ' + odd[0] if odd else ''}, which has no NumPy "
            "form here; export it as .onnx"
        )

    def text(value: Any, none: str = "None") -> str:
        if isinstance(value, list | tuple):
            items = [text(item, "slice(None)") for item in value]
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        if isinstance(value, fx.Node):
            return names[value]
        return none if value is None else re.sub(r"inf|nan", r"np.\g<0>", repr(value))

    fields = defaultdict(lambda: "None", {str(k): text(v) for k, v in arguments.items()})
    fields["keepdim"] = str(arguments.get("keepdim", False))
    fields["dim"] = "None" if arguments.get("dim") == [] else fields["dim"]
    if name in ("select", "slice"):
        source: Any = node.args[0]
        fields["before"] = ":, " * (arguments["dim"] % source.meta["val"].ndim)
    code = OPERATIONS[name].format(*map(text, arguments.values()), **fields)
    if name == "slice":
        code = re.sub(rf"None(?=:)|{np.iinfo(np.int64).max}|:1(?=]$)", "", code)
    return code.removesuffix(" + None")
