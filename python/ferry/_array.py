"""The array, over the lazy core: its attributes, subscripts and operators."""

import functools
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

import ferry
from ferry import _core, _subscripts
from ferry._devices import DeviceLike, device
from ferry._dtypes import CODES, DTYPES, DType, code_of
from ferry._masks import require_unmasked
from ferry._methods import NumPyMethods
from ferry._protocols import Protocols
from ferry.errors import ArgumentError

ArrayLike: TypeAlias = "Array | complex | NDArray[Any] | np.generic | Sequence[Any]"

PLAIN_NUMBERS = (bool, int, float, complex)
FLOAT64, COMPLEX128 = code_of(float), code_of(complex)


def _first_array_in(values: Any) -> "Array | None":
    """Looks into lists and tuples, at any depth."""
    if not any(issubclass(kind, Array | list | tuple) for kind in set(map(type, values))):
        return None
    found = (_first_array_in(each) if isinstance(each, list | tuple) else each for each in values)
    return next((each for each in found if isinstance(each, Array)), None)


def device_among(*values: Any) -> _core.Device | None:
    """The device of the first Ferry array among the values or in their lists, if there is one."""
    found = _first_array_in(values)
    return None if found is None else found.device


def elements_of(value: Any, home: DeviceLike = None, dtype: DTypeLike | None = None) -> _core.Array:
    """Anything but a Ferry array is copied to `home`. A list that holds Ferry arrays is stacked where they are."""
    if isinstance(value, Array):
        return value._elements
    if dtype is None and isinstance(value, np.generic) and value.dtype in CODES:
        return _core.full((), value.item(), CODES[value.dtype], device(home))
    if isinstance(value, list | tuple) and (inner := _first_array_in(value)) is not None:
        parts = (ferry.asarray(each, dtype, device=home or inner.device) for each in value)
        return ferry.stack(list(parts))._elements
    require_unmasked(value)
    host = np.asarray(value, dtype)
    if not (host.dtype.isnative and host.flags.aligned):
        host = host.astype(host.dtype.newbyteorder("="))
    code = code_of(host.dtype)
    return _core.from_host(host, code, device(home)) if host.ndim else _core.full((), host.item(), code, device(home))


def operand_of(value: Any, other: Any) -> "_core.Operand":
    if type(value) is Array:
        return value._elements
    if type(value) in PLAIN_NUMBERS:
        return value  # type: ignore[no-any-return]
    return elements_of(value, other._elements.device if isinstance(other, Array) else None)


def as_array(value: Any, home: DeviceLike = None) -> "Array":
    """A Ferry array is left as it is, also one that stands for a scalar."""
    return value if isinstance(value, Array) else Array(elements_of(value, home))


def as_arrays(*values: Any) -> list["Array"]:
    """Host data goes to the device of the first Ferry array among the values."""
    home = next((each.device for each in values if isinstance(each, Array)), None)
    return [as_array(each, home) for each in values]


def is_operand(value: object) -> bool:
    """As beside a NumPy array, a subclass with rules of its own, such as a masked array, answers for itself."""
    if isinstance(value, np.ndarray):
        return value.__array_priority__ <= 0
    return isinstance(value, (Array, *PLAIN_NUMBERS, np.generic, list, tuple, range))


def check_exponent(base: "_core.Operand", exponent: "_core.Operand") -> None:
    """An integer to a negative power has no integer result. Looking through an array of exponents waits for it."""
    if not isinstance(exponent, _core.Array) and (type(exponent) is not int or exponent >= 0):
        return
    types = [DTYPES[each.type] if isinstance(each, _core.Array) else each for each in (base, exponent)]
    if np.result_type(*types).kind not in "iu":
        return
    if isinstance(exponent, _core.Array) and (DTYPES[exponent.type].kind != "i" or not (Array(exponent) < 0).any()):
        return
    raise ArgumentError("pow: an integer to a negative power is no integer; convert the base with astype")


def combiner(name: str) -> Callable[["_core.Operand", "_core.Operand"], _core.Array]:
    """The core's binary operation of that name."""
    combine = functools.partial(_core.binary, _core.operation(name))

    def power(base: "_core.Operand", exponent: "_core.Operand") -> _core.Array:
        check_exponent(base, exponent)
        return combine(base, exponent)

    return power if name == "pow" else combine


def check_cast(function: str, result: DType, target: DType, casting: Any = "same_kind") -> None:
    if not np.can_cast(result, target, casting):
        raise ArgumentError(f"{function}: the result is {result}, which an array of {target} cannot hold; use astype")


def _may_not_fit(value: object, dtype: DType) -> bool:
    """Whether it is one of NumPy's scalars, or stands for one, and has a wider type."""
    if isinstance(value, np.generic) or (isinstance(value, Array) and value._is_scalar):
        return value.dtype != dtype and not np.can_cast(value.dtype, dtype)
    return False


def _unary(name: str) -> Callable[["Array"], "Array"]:
    operation = _core.operation(name)
    return lambda self: Array(_core.unary(operation, self._elements), True)


def _binary(name: str, is_reflected: bool = False) -> Callable[["Array", ArrayLike], "Array"]:
    combine = combiner(name)

    def apply(self: "Array", other: Any) -> Any:
        if type(other) is Array:
            other = other._elements
        elif type(other) not in PLAIN_NUMBERS:
            if not is_operand(other):
                return NotImplemented
            other = elements_of(other, self._elements.device)
        return Array(combine(other, self._elements) if is_reflected else combine(self._elements, other), True)

    return apply


def _in_place(name: str) -> Callable[["Array", ArrayLike], "Array"]:
    combine = combiner(name)

    def apply(self: "Array", other: ArrayLike) -> Any:
        own = self._elements
        if self._is_result and not own.ndim:
            return NotImplemented  # so Python binds the name to a new result
        result = combine(own, operand_of(other, self))
        if result.type != own.type:
            check_cast(name, DTYPES[result.type], self.dtype)
        self._absorb(result)
        return self

    return apply


class Array(NumPyMethods, Protocols):
    """Elements on a device. Element-wise work is put off until a result is needed, and then runs as one kernel."""

    # `_is_result` matters only with no axes: see `_is_scalar`.
    __slots__ = ("__weakref__", "_elements", "_is_result")

    def __init__(self, elements: _core.Array, is_result: bool = False) -> None:
        self._elements = elements
        self._is_result = is_result

    @property
    def _is_scalar(self) -> bool:
        """A result with no axes stands for one of NumPy's scalars, which no other name or view can change."""
        return self._is_result and not self._elements.ndim

    @property
    def _is_by_columns(self) -> bool:
        return self.ndim > 1 and self._viewed().strides[0] == 1 and self.shape[0] > 1

    def _viewed(self) -> _core.Array:
        """The elements to take a view of, which `_like` then wraps. A scalar gives a copy, so no view can change it."""
        return self._elements.copy() if self._is_result and not self._elements.ndim else self._elements

    def _like(self, view: _core.Array) -> "Array":
        return Array(view, self._is_result and not self._elements.ndim)

    def _absorb(self, result: _core.Array) -> None:
        """Assigns a result that no one else holds."""
        self._elements.absorb(result)

    @property
    def dtype(self) -> DType:
        """The type of the elements, as one of NumPy's dtypes."""
        return DTYPES[self._elements.type]

    @property
    def device(self) -> _core.Device:
        """Where the elements are."""
        return self._elements.device

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis. Assigning to it reshapes the array, if that needs no copy."""
        return self._elements.shape

    @shape.setter
    def shape(self, sizes: Any) -> None:
        made = self.reshape(sizes)._elements
        if not made.shares_elements_with(self._elements):
            raise AttributeError(f"this array cannot take the shape {sizes} in place; use reshape")
        self._elements, self._is_result = made, False

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._elements.ndim

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._elements.size

    @property
    def T(self) -> "Array":
        """A view with the axes reversed."""
        return self._like(self._viewed().transpose())

    @property
    def mT(self) -> "Array":
        """A view with the last two axes swapped."""
        return self._like(self._viewed().permute([*range(self.ndim - 2), -1, -2]))

    def item(self, *index: Any) -> Any:
        """One element as a Python number: the only one, or that at a flat index or at an index for each axis."""
        if not index:
            return self._elements.item()
        key = index[0] if len(index) == 1 else index
        return (self[key] if isinstance(key, tuple) else self.flat[key]).item()

    def __copy__(self) -> "Array":
        return Array(self._elements.copy(), self._is_result)

    def __deepcopy__(self, memo: object) -> "Array":
        return self.__copy__()

    def __bool__(self) -> bool:
        return bool(self._elements.item())

    def __int__(self) -> int:
        return int(self._elements.item())

    def __float__(self) -> float:
        return float(self._elements.item())

    def __complex__(self) -> complex:
        return complex(self._elements.item())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(f"an array of {self.dtype} with the shape {self.shape} is no index; use one integer")
        return int(self)

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item()) if digits is None else ferry.round(self, digits)

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("an array can change, so it has no hash; use its item() or tolist()")
        return hash(self.item())

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("an array with no axes has no length; use item()")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: ArrayLike) -> bool:
        return is_operand(value) and bool(ferry.any(self == value))

    def _index_part(self, part: Any) -> Any:
        if part is None or part is Ellipsis or isinstance(part, slice):
            return part
        if isinstance(part, Array) and part._is_scalar and part.dtype.kind in "iu":
            return operator.index(part)  # as one of NumPy's scalars, it gives a view
        if isinstance(part, Array | np.ndarray | list | tuple | range | bool | np.bool_):
            is_empty = isinstance(part, list | tuple | range) and not part
            return elements_of(part, self.device, int if is_empty else None)
        return _subscripts.as_integer(part)

    def _index_parts(self, key: Any) -> list[Any]:
        return [self._index_part(part) for part in (key if isinstance(key, tuple) else (key,))]

    def __getitem__(self, key: Any) -> "Array":
        source = self._viewed()
        found = source.read(key)
        if found is None:
            found = _subscripts.read(source, self._index_parts(key))
        if found.ndim:
            return Array(found)
        return Array(found, not any(part is Ellipsis for part in (key if isinstance(key, tuple) else (key,))))

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        view = self._elements.view(key)
        if view is None:
            _subscripts.write(self._elements, self._index_parts(key), self._assigned(value))
        else:
            if type(key) is int and view.ndim > 0 and type(value) is Array:
                _subscripts.refuse_foreign_shuffle(sys._getframe(1))
            if self.dtype.kind == "i" and _may_not_fit(value, self.dtype):
                value = value.item()  # type: ignore[union-attr]
            view.assign(_subscripts.trimmed(self._assigned(value), view.ndim))

    def _assigned(self, value: ArrayLike) -> "_core.Operand":
        """Python's own numbers must fit the dtype, as in NumPy. Only arrays are cast whatever they hold."""
        if type(value) is Array:
            return value._elements
        if type(value) is float and self._elements.type in (FLOAT64, COMPLEX128):
            return value
        if not isinstance(value, (*PLAIN_NUMBERS, list, tuple)):
            return operand_of(value, self)
        require_unmasked(value)
        try:
            return elements_of(value, self.device, self.dtype)
        except (OverflowError, TypeError, ValueError) as failure:
            raise ArgumentError(f"the value does not fit {self.dtype} ({failure}); convert it first") from None

    def __matmul__(self, other: ArrayLike) -> "Array":
        right = other._elements if type(other) is Array else elements_of(other, self.device)
        return Array(_core.matmul(self._elements, right), True)

    def __rmatmul__(self, other: ArrayLike) -> "Array":
        return Array(_core.matmul(elements_of(other, self.device), self._elements), True)

    def __imatmul__(self, other: ArrayLike) -> "Array":
        product = self @ other
        if product.shape != self.shape or not np.can_cast(product.dtype, self.dtype, "same_kind"):
            raise ArgumentError(
                f"matmul: the result is {product.dtype} in the shape {product.shape}, "
                f"which an array of {self.dtype} in {self.shape} cannot hold; write x = x @ y"
            )
        self[...] = product
        return self

    def __pos__(self) -> "Array":
        return Array(self._elements.copy(), True)

    def __divmod__(self, other: ArrayLike) -> tuple["Array", "Array"]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike) -> tuple["Array", "Array"]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    __neg__, __abs__, __invert__ = _unary("negative"), _unary("abs"), _unary("bit_not")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")  # type: ignore[assignment]
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", True)
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _binary("floor_divide", True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", True)
    __pow__, __rpow__ = _binary("pow"), _binary("pow", True)
    __and__, __rand__ = _binary("bit_and"), _binary("bit_and", True)
    __or__, __ror__ = _binary("bit_or"), _binary("bit_or", True)
    __xor__, __rxor__ = _binary("bit_xor"), _binary("bit_xor", True)
    __lshift__, __rlshift__ = _binary("shift_left"), _binary("shift_left", True)
    __rshift__, __rrshift__ = _binary("shift_right"), _binary("shift_right", True)
    __iadd__ = _in_place("add")
    __isub__ = _in_place("subtract")
    __imul__ = _in_place("multiply")
    __itruediv__ = _in_place("divide")
    __ifloordiv__ = _in_place("floor_divide")
    __imod__ = _in_place("mod")
    __ipow__ = _in_place("pow")
    __iand__ = _in_place("bit_and")
    __ior__ = _in_place("bit_or")
    __ixor__ = _in_place("bit_xor")
    __ilshift__ = _in_place("shift_left")
    __irshift__ = _in_place("shift_right")
