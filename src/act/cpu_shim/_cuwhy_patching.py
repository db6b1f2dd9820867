"""Replaces parts of torch by name. A name that this release of torch lacks is skipped."""

import functools
import inspect
import sys
from typing import Any, Callable

Function = Callable[..., Any]

torch: Any = sys.modules["torch"]


def find(path: str) -> Any:
    """Returns torch.<path>, or None."""
    found = torch
    for name in filter(None, path.split(".")):
        found = getattr(found, name, None)
    return found


def replace(path: str, replacement: Any) -> None:
    owner, _, name = path.rpartition(".")
    if find(path) is not None:
        setattr(find(owner), name, replacement)


def wrap(path: str, make_wrapper: Callable[[Function], Function]) -> None:
    """Replaces a function, and makes the parts of torch that know it by identity accept the new one."""
    original = find(path)
    if original is None:
        return
    wrapper = functools.wraps(original)(make_wrapper(original))
    replace(path, wrapper)

    owner, _, name = path.rpartition(".")
    if inspect.ismodule(find(owner)):
        # pickle looks a function up by these two.
        wrapper.__module__, wrapper.__qualname__ = find(owner).__name__, name

    torchscript = find("jit._builtins")
    torchscript_operator = torchscript and torchscript._find_builtin(original)
    if torchscript_operator:
        torchscript._register_builtin(wrapper, torchscript_operator)

    allowed_on_lazy_parameters = find("nn.parameter.UninitializedTensorMixin._allowed_methods") or []
    if original in allowed_on_lazy_parameters:
        allowed_on_lazy_parameters.append(wrapper)


def force_arguments(path: str, **forced: Any) -> None:
    """Makes a function receive these arguments, those of them that it has, whatever its caller passes."""
    if find(path) is None:
        return
    signature = inspect.signature(find(path))
    known = {name: value for name, value in forced.items() if name in signature.parameters}

    def forcing(original: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            positional = list(signature.parameters)[: len(args)]
            args = tuple(known.get(name, args[at]) for at, name in enumerate(positional)) + args[len(positional) :]
            kwargs.update((name, value) for name, value in known.items() if name not in positional)
            return original(*args, **kwargs)

        return call

    if known:
        wrap(path, forcing)


def returning(value: Any) -> Function:
    return lambda *args, **kwargs: value


def calling_module() -> str:
    """Returns the name of the module that called the function that asks."""
    caller = sys._getframe(1).f_back
    return str(caller.f_globals.get("__name__")) if caller else ""


def is_part_of(package: str, module: str) -> bool:
    return module == package or module.startswith(package + ".")
