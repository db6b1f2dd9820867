"""Adds the bad value and the allowed range to those of torch's CPU errors that leave them out."""

import contextlib
from typing import Any, Callable

from _cuwhy_patching import Function, wrap


def first_outside(values: Any, highest: int, noun: str) -> str:
    """Describes the first value that is not between 0 and `highest`, NaN included. Empty if there is none."""
    positions = (~((values >= 0) & (values <= highest))).nonzero(as_tuple=False)
    if len(positions) == 0:
        return ""
    position = positions[0].tolist()
    where = f" at position {position}" if position else ""
    return f"found {noun} {values[tuple(position)].item()}{where}, but the allowed range is 0 to {highest}"


# These take the parameters of the functions that they explain, under the same names.
def embedding(weight: Any, indices: Any, *args: Any, **kwargs: Any) -> str:
    return first_outside(indices, len(weight) - 1, "index")


def index_select(input: Any, dim: int, index: Any, **kwargs: Any) -> str:
    return first_outside(index, input.size(dim) - 1, "index")


def one_hot(tensor: Any, num_classes: int = -1) -> str:
    return first_outside(tensor, num_classes - 1 if num_classes > 0 else int(tensor.max()), "class")


def binary_cross_entropy(input: Any, target: Any, *args: Any, **kwargs: Any) -> str:
    return first_outside(input, 1, "input") or first_outside(target, 1, "target")


def explain(path: str, describe: Callable[..., str]) -> None:
    def explaining(original: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return original(*args, **kwargs)
            except (IndexError, RuntimeError) as error:
                # Whatever goes wrong in describing it, the program's own error is the one to show.
                with contextlib.suppress(Exception):
                    detail = describe(*args, **kwargs)
                    if detail:
                        error.args = (f"{str(error).rstrip('.')}: {detail}",)
                # From Python 3.11 on, this drops the present frame from the traceback.
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                raise

        return call

    wrap(path, explaining)


def install() -> None:
    explain("embedding", embedding)
    explain("embedding_bag", embedding)
    explain("index_select", index_select)
    explain("Tensor.index_select", index_select)
    explain("nn.functional.one_hot", one_hot)
    explain("_C._nn.binary_cross_entropy", binary_cross_entropy)
