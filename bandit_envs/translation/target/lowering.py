"""A short way to write Numba's intrinsics."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORD = ir.IntType(64)


def lowered(typer: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(context, builder, result type, types, *values)`.

    `typer` gives the result's type from the arguments', and lends the intrinsic its signature.
    """

    def register(emit: Callable[..., Any]) -> Any:
        @functools.wraps(typer, assigned=())
        def typed(typing_context: Any, *given: Any) -> Any:
            def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                return emit(context, builder, signature.return_type, signature.args, *values)

            given = tuple(map(types.unliteral, given))
            return typer(typing_context, *given)(*given), codegen

        typed.__name__ = emit.__name__
        return intrinsic(typed)

    return register
