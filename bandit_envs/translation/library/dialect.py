"""How the library stands in for other functions, and the few words that only it may use."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

MODULES = {__name__.rpartition(".")[0]}  # ours that are translated: these, and all inside them
REPLACEMENTS: dict[Any, Any] = {}
PROPERTIES: dict[tuple[type, str], Any] = {}
TAKING_NONE: set[Any] = set()


def is_dialect(code: Any) -> bool:
    module = getattr(code, "__module__", None) or ""
    stands_for_itself = isinstance(code, FunctionType) and REPLACEMENTS.get(code) is code
    return stands_for_itself or module in MODULES or module.rpartition(".")[0] in MODULES


def replaces(*originals: Any, takes_none: bool = False) -> Callable[[Function], Function]:
    """SciPy is slow to import, so its functions go by a name such as "scipy.softmax"."""

    def register(function: Function) -> Function:
        REPLACEMENTS.update(dict.fromkeys(originals, function))
        if takes_none:
            TAKING_NONE.add(function)
        return function

    return register


def replacement_for(function: Any) -> Any:
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    name = f"{package}.{getattr(function, '__name__', '')}"
    found = REPLACEMENTS.get(function) or REPLACEMENTS.get(name)
    return None if found is function else found


def word(meaning: str) -> Any:
    """A function that the translator knows by its identity, and that Python cannot call."""

    def untranslated(*arguments: Any) -> Any:
        raise NotImplementedError(meaning)

    return untranslated


native = word("An expression for Numba itself, with a {} for each further argument.")
refuse = word("Refuse to compile this, for the reason given.")
sampler = word("Call NumPy's C function of this name, whose result has this dtype.")
in_numpy = word("Run NumPy's loop of this name and dtype, with these lengths, steps and operands.")
each = word("Apply a function to the elements of its further arguments, with broadcasting.")
either = word("np.where of three arguments.")
fill = word("array[...] = values, where the two do not overlap.")
blank = word("np.empty, for a shape that has been checked.")
converted = word("A new array, or a NumPy number, of this dtype.")
dtype_of = word("The dtype of an array that would hold all of these.")
is_packed = word("Whether the array is sure to be C-contiguous.")
read_only = word("A view that cannot be written to.")
as_numpy = word("The same number, as one of NumPy's.")
is_python = word("Whether the items of this list are sure to be Python's floats.")
as_python = word("The same number, as one of Python's.")
whole = word("The same int or bool, as an int. A float is refused.")
raw = word("The int that stands for a string.")
present = word("The same value, or a TypeError if it is None.")
attribute = word("getattr with a fixed name.")
set_attribute = word("setattr with a fixed name.")
iterator = word("iter().")
steady = word("iter() of a list whose length must not change during the loop.")
zipped = word("zip().")
mapped = word("A function's result for each item of a tuple, under the same names.")
numbers_from = word("Call it, with whatever the user's function returns made an array of floats.")
replaced = word("A named tuple's _replace.")
natural_log = word("math.log of one argument.")
stashed = word("A function in a form that a list can hold, with its code filed under a name.")
restored = word("The function again, from that name and that form.")
