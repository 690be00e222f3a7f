"""Element-wise functions as objects, with the options and the methods of NumPy's ufuncs."""

from collections.abc import Callable
from typing import Any

import numpy as np

import ferry
from ferry import _core, _subscripts
from ferry._arguments import Axes, Out, Type, axes_of, delivered, target_of
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, as_arrays, check_cast, elements_of, operand_of
from ferry._dtypes import code_of
from ferry._folds import Fold, mask_of, reduced, scanned
from ferry.errors import ArgumentError


class ufunc:
    """An element-wise function. It takes NumPy's `out`, `where`, `dtype`, `casting` and `order`."""

    nin: int
    nout = 1

    def __init__(self, name: str, doc: str, compute: Callable[..., _core.Array]) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self._compute = compute

    def __repr__(self) -> str:
        return f"<ferry.ufunc '{self.__name__}'>"

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self.__name__,)

    def _with_options(
        self,
        inputs: tuple[Any, ...],
        out: Out,
        where: Any = True,
        dtype: Type = None,
        casting: Any = "same_kind",
        order: str = "K",
        subok: bool = True,
        **others: Any,
    ) -> Array:
        name = self.__name__
        if others:
            raise ArgumentError(f"{name}: Ferry has no option '{next(iter(others))}'; leave it out")
        target = target_of(name, out)
        like = next((each for each in (*inputs, target, where) if isinstance(each, Array)), None)
        operands = [operand_of(each, like) for each in inputs]
        if all(type(each) in PLAIN_NUMBERS for each in operands):
            operands[0] = elements_of(operands[0], None if like is None else like.device)
        result = Array(self._compute(*operands), True)
        # A comparison's dtype is that of its result. Any other function computes in it.
        if dtype is not None and result.dtype != dtype:
            for each in operands:
                if isinstance(each, _core.Array):
                    check_cast(name, Array(each).dtype, np.dtype(dtype), casting)
            operands = [each.cast(code_of(dtype)) if isinstance(each, _core.Array) else each for each in operands]
            result = Array(self._compute(*operands), True)
            if result.dtype != dtype:
                raise ArgumentError(f"{name}: it does not compute in {np.dtype(dtype)}; convert its result with astype")
        del operands  # they may be casts that read the target
        if where is not True:
            shape = np.broadcast_shapes(result.shape, np.shape(where)) if target is None else target.shape
            kept = as_array(
                ferry.zeros(shape, result.dtype, device=result.device) if target is None else target, result.device
            )
            check_cast(name, result.dtype, kept.dtype, casting)
            result = Array(
                _core.where(mask_of(name, where, kept), result.astype(kept.dtype)._elements, kept._elements), True
            )
        if target is None:
            return result if order == "K" or not result.ndim else ferry.asarray(result, order=order)
        if result.shape != target.shape:
            result = Array(result._elements.broadcast_to(target.shape))
        return delivered(name, result, target, casting)

    def at(self, a: Array, indices: Any, b: "ArrayLike | None" = None, /) -> None:
        """Applies the function in place at `a[indices]`, once for each time that an element is named."""
        raise ArgumentError(
            f"{self.__name__}.at: Ferry has it for sums, differences, products, extremes and logic; "
            f"if no index repeats, write a[indices] = {self.__name__}(a[indices], ...)"
        )


def named(name: str) -> Any:
    """Pickles name this function, so it must stay here."""
    return getattr(ferry, name)


class Unary(ufunc):
    nin = 1

    def __call__(self, x: ArrayLike, /, out: Out = None, **options: Any) -> Array:
        if out is None and not options:
            return Array(self._compute(x._elements if type(x) is Array else elements_of(x)), True)
        return self._with_options((x,), out, **options)


class Binary(ufunc):
    """`fold` is the core's reduction, if it has one. Else one with an `identity` is folded by halves."""

    nin = 2

    def __init__(
        self, name: str, doc: str, compute: Callable[..., _core.Array], fold: Fold | None = None, identity: Any = None
    ) -> None:
        super().__init__(name, doc, compute)
        self._fold, self.identity = fold, identity

    def __call__(self, x1: ArrayLike, x2: ArrayLike, /, out: Out = None, **options: Any) -> Array:
        if out is None and not options:
            return Array(self._compute(operand_of(x1, x2), operand_of(x2, x1)), True)
        return self._with_options((x1, x2), out, **options)

    def reduce(
        self,
        array: ArrayLike,
        axis: Axes = 0,
        dtype: Type = None,
        out: Out = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        """Folds the elements along the axes."""
        name, x = f"{self.__name__}.reduce", as_array(array)
        axis = None if not x.ndim and axis in (0, -1) else axis
        if self._fold is not None:
            return reduced(name, self._fold, x, axis, dtype, out, keepdims, initial, where)
        if self.identity is None:
            raise ArgumentError(
                f"{name}: its result depends on the order, so Ferry lacks it; write a loop in ferry.jit"
            )
        x = x.astype(self(x, x).dtype if dtype is None else dtype)
        neutral = np.asarray(self.identity).astype(x.dtype)
        if where is not True:
            x = ferry.where(Array(mask_of(name, where, x)), x, neutral)
        axes = axes_of(x, axis)
        for each in axes:
            x = self._halved(x.swapaxes(0, each), neutral).swapaxes(0, each)
        result = self(x if keepdims else x.squeeze(axes), neutral if initial is None else np.asarray(initial, x.dtype))
        return delivered(name, result, out, "unsafe")

    def _halved(self, x: Array, neutral: Any) -> Array:
        while len(x) != 1:
            if len(x) % 2 or not len(x):
                x = ferry.concat([x, ferry.full((1, *x.shape[1:]), neutral, device=x.device)])
            if len(x) > 1:
                x = self(x[: len(x) // 2], x[len(x) // 2 :])
        return x

    def accumulate(self, array: ArrayLike, axis: int = 0, dtype: Type = None, out: Out = None) -> Array:
        """The running results along the axis."""
        name = f"{self.__name__}.accumulate"
        if self._fold is None:
            raise ArgumentError(
                f"{name}: Ferry has it for sums, products, extremes and logic; write a loop in ferry.jit"
            )
        return scanned(name, self._fold, array, axis, dtype, out)

    def outer(self, A: ArrayLike, B: ArrayLike, /, **options: Any) -> Array:
        """The function of each element of A with each of B. The result has the axes of A, and then those of B."""
        left, right = as_arrays(A, B)
        return self(left[(..., *[None] * right.ndim)], right, **options)

    def at(self, a: Array, indices: Any, b: "ArrayLike | None" = None, /) -> None:
        """Applies the function in place at `a[indices]`, once for each time that an element is named."""
        name, subtracts = f"{self.__name__}.at", self.__name__ == "subtract"
        how = Fold.SUM if subtracts else self._fold
        if how is None:
            return super().at(a, indices, b)
        if not isinstance(a, Array) or b is None:
            raise ArgumentError(f"{name}: it needs a Ferry array to write to, and values; give both")
        # Nothing is computed here. It checks the types, and that a plain number fits.
        probe = ferry.zeros((), a.dtype, device=a.device)
        values = Array(elements_of(b, a.device))
        check_cast(name, self(probe, b if type(b) in PLAIN_NUMBERS else values).dtype, a.dtype)
        values = values.astype(a.dtype)
        target = a._elements
        view, places, axis = _subscripts.resolve(target, a._index_parts(indices))
        if places:
            _core.scatter_reduce(how, view, places, (-values if subtracts else values)._elements, axis)
        else:
            self(Array(view), values, Array(view))
        if type(a) is not Array:
            a._absorb(target)
