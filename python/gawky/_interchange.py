"""The protocols through which other libraries share memory with gawky: DLPack, Arrow's, CUDA's and Hist's."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import awkward as ak
import numpy as np

from . import _native
from ._buffers import secured
from ._handles import Holder, device_of, handle, item_form, refuse_if_tracing
from ._native import Handle

_CPU = (1, 0)
_CUDA = 2


class _ForHist:
    """What `Hist.fill_flattened` asks of an array's library."""

    @staticmethod
    def unpack(array: Any) -> dict[str, Any] | None:
        return {name: array[name] for name in array.fields} or None

    @staticmethod
    def broadcast_and_flatten(arrays: Sequence[Any]) -> tuple[np.ndarray, ...]:
        if any(ak.fields(array) for array in arrays if isinstance(array, Holder | ak.Array)):
            raise ValueError("a histogram is filled with numbers, not with records")
        flat = [ak.flatten(array, axis=None) for array in ak.broadcast_arrays(*arrays)]
        _native.eval(list(map(handle, flat)))
        return tuple(map(ak.to_numpy, flat))


class Shareable(Holder):
    """The methods that other libraries look for on an array."""

    _histogram_module_ = _ForHist

    @property
    def __dlpack_device__(self) -> Callable[[], tuple[int, int]]:
        """Only an array whose type is a tensor's has it, since Awkward takes whatever has it for a tensor."""
        if not _is_tensor_type(self._handle):
            raise AttributeError("this array's type is not a tensor's; ak.to_regular and ak.fill_none can make it one")
        return self._dlpack_device

    def _dlpack_device(self) -> tuple[int, int]:
        api, _, index = str(self._handle.device()).partition(":")
        return (_CUDA, int(index)) if api == "cuda" else _CPU

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A rectangular array of numbers as a capsule. It is complete on return, so it suits every `stream`.

        By default it is shared, and marked read-only, only where the receiver will heed that mark.
        """
        refuse_if_tracing("DLPack")
        held, own = self._handle, self._dlpack_device()
        kind, index = wanted = own if dl_device is None else tuple(dl_device)
        if wanted != _CPU and kind != _CUDA:
            raise BufferError(f"gawky cannot give a tensor on DLPack's device {wanted}")
        if wanted != own or wanted == _CPU and held.device().is_gpu:
            if copy is False:
                raise BufferError(f"the array is on {held.device()}, so this needs a copy")
            held, copy = held.to_device(device_of(f"cuda:{index}" if kind == _CUDA else "cpu")), True
        is_legacy = max_version is None or max_version[0] < 1
        if copy is None:
            # The legacy capsule has no flags. PyTorch and the libraries for CUDA have no read-only arrays.
            receiver = str(sys._getframe(1).f_globals.get("__name__")).partition(".")[0]
            copy = is_legacy or kind == _CUDA or receiver == "torch"
        _native.eval([held])
        try:
            return _native.to_dlpack(held, copy, is_legacy)
        except (TypeError, ValueError) as error:
            raise BufferError(str(error)) from None

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Only a rectangular array of numbers on CUDA has it. It describes a copy, which the receiver may change."""
        if self._dlpack_device() == _CPU:
            raise AttributeError(f"an array on {self._handle.device()} has no __cuda_array_interface__")
        refuse_if_tracing("The CUDA array interface")
        _native.eval([self._handle])
        try:
            tensor = _native.Tensor(self._handle)
        except (TypeError, ValueError) as error:
            raise AttributeError(str(error)) from None
        # The receiver keeps this array alive, and nothing else.
        vars(self).setdefault("_lent_tensors", []).append(tensor)
        address, shape, dtype = tensor.describe()
        layout = {"shape": tuple(shape), "typestr": np.dtype(dtype).str, "strides": None}
        return {"version": 3, "data": (address, False), "stream": None, **layout}

    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[Any, Any]:
        """Its values as an Arrow array. It keeps its own type, as the protocol allows."""
        refuse_if_tracing("Arrow")
        return _native.to_arrow(self._handle)

    def __arrow_array__(self, type: Any = None) -> Any:
        """pyarrow prefers this to the capsules, from which it fails to make an array of another type."""
        import pyarrow

        array = pyarrow.array(SimpleNamespace(__arrow_c_array__=self.__arrow_c_array__))
        return array if type is None else array.cast(type)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """Its values as a table of one batch. An array of anything but records is one column with no name."""
        refuse_if_tracing("Arrow")
        return _native.to_arrow_stream(self._handle)

    def to_pandas(self, *, how: str | None = "inner", **options: Any) -> Any:
        """A DataFrame whose MultiIndex has a level for each depth of lists. The arguments are `ak.to_dataframe`'s."""
        refuse_if_tracing("pandas")
        return ak.to_dataframe(self._on_host(writable=True), how=how, **options)


def _is_tensor_type(held: Handle) -> bool:
    if (dtype := held.dtype()) is None or np.dtype(dtype).kind in "mM":
        return False
    form = item_form(held)
    while form.is_regular:
        form = form.content
    return bool(form.is_numpy)


def from_arrow(data: Any, copy: bool | None) -> Handle:
    """Arrow calls its buffers immutable, but they may be a NumPy array's, and its interface does not tell."""
    if hasattr(data, "__arrow_c_array__"):
        shared = _native.from_arrow(*data.__arrow_c_array__())
    elif hasattr(data, "__arrow_c_stream__"):
        shared = _native.from_arrow_stream(data.__arrow_c_stream__())
    else:
        raise TypeError(f"a {type(data).__name__} has neither __arrow_c_array__ nor __arrow_c_stream__")
    return secured(shared, copy)
