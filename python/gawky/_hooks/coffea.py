"""coffea: cross-references between collections, the events' metadata, and look-up tables."""

import json
import weakref
from collections.abc import MutableMapping, Sequence
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

from .. import _native
from .._buffers import from_layout
from .._fallback import Unsupported
from .._handles import Holder, handle
from .._native import Handle
from . import correctionlib

_BASE = "coffea.nanoevents.methods.base"
# Keys of `attrs`. Awkward pickles none that starts with "@".
_ROOT = "@gawky_events"
_METADATA = "@gawky_metadata"
# coffea's own key, for events that cross-references are to lead to in place of the factory's.
_CHOSEN_ROOT = "@original_array"


def _are_events(array: Any) -> bool:
    return any((base.__module__, base.__name__) == (_BASE, "NanoEvents") for base in type(array).__mro__)


def imported(array: Any, copy: bool | None = None) -> Handle:
    """Any of Awkward's arrays or records, with what NanoEvents need if it comes from them."""
    layout = _importable_layout(array)
    if isinstance(layout, Holder):
        return layout._handle
    mapping = getattr(array.attrs.get("@events_factory"), "_mapping", None)
    return from_layout(layout, copy, partial(_forget_closed_files, getattr(mapping, "_cache", {})))


def _forget_closed_files(trees: MutableMapping[str, Any]) -> None:
    """A `Runner` closes its file as the processor returns, when results may still be pending. coffea opens it again."""
    for key, tree in list(trees.items()):
        if getattr(getattr(tree, "file", None), "closed", False):
            trees.pop(key, None)


def _importable_layout(array: Any) -> Any:
    if not (_are_events(array) and isinstance(array, ak.Array)):
        return array.layout
    metadata = array.layout.purelist_parameter("metadata")
    if repr(stored := _as_json(metadata)) == repr(metadata):
        return array.layout

    def with_stored_metadata(layout: Any, **_: Any) -> Any:
        return layout.with_parameter("metadata", stored) if layout.is_record else None

    return ak.transform(with_stored_metadata, array.layout, highlevel=False)


def link(converted: Any, original: Any) -> None:
    """If these are NanoEvents, makes what is derived from the converted or moved ones lead back to them."""
    if not _are_events(original):
        return
    if isinstance(original, Holder):
        root = original._attrs and original._attrs.get(_ROOT, lambda: None)()
    else:
        metadata = original.layout.purelist_parameter("metadata")
        converted.attrs[_METADATA] = _as_json(metadata), metadata
        factory = original.attrs.get("@events_factory")
        root = None if factory is None else factory.events()
    if original.attrs.get(_CHOSEN_ROOT) is original:
        converted.attrs[_CHOSEN_ROOT] = converted
    if root is original:
        # Cross-references lead to the whole events, with the fields that have been set since. The factory holds the
        # original weakly, and the converted ones last at least as long as that.
        converted.attrs[_ROOT] = weakref.ref(converted)
        vars(original)["_gawky_converted"] = converted


def _as_json(metadata: Any) -> Any:
    """A parameter of gawky's is JSON, and coffea's metadata may hold any object."""
    return json.loads(json.dumps(metadata, default=repr, skipkeys=True), parse_constant=str)


class _Events:
    @property
    def metadata(self: Any) -> Any:
        """The original dict, to which users also add entries."""
        found = self.layout.purelist_parameter("metadata")
        stored, original = self.attrs.get(_METADATA, (None, None))
        return original if found == stored else found


class _Collection:
    def _events(self: Any) -> Any:
        root = self.attrs[_CHOSEN_ROOT] if _CHOSEN_ROOT in self.attrs else self.attrs.get(_ROOT, lambda: None)()
        if isinstance(root, Holder):
            return root
        # Only a part was converted, so the rest is converted now, and kept for as long as the original is unchanged.
        events = super()._events()  # type: ignore[misc]
        source, device = events.layout, self._handle.device()
        known_source, known_device, converted = vars(events).get("_gawky_on_demand", (None, None, None))
        if known_source is not source or known_device != device:
            held = imported(events).to_device(device)
            converted = self._wrap_handle(held, events.behavior, events.attrs)
            vars(events)["_gawky_on_demand"] = source, device, converted
        return converted

    def _apply_global_index(self: Any, index: Any) -> Any:
        """`index` counts through all the items of this collection, and is negative for none."""
        items = ak.flatten(self)
        if isinstance(index, int):
            return items[index]
        (index,) = ak.broadcast_arrays(index)
        return self._wrap_handle(
            _native.take(handle(items), handle(ak.mask(index, index >= 0))), self.behavior, self.attrs
        )


def _rewrap(function: partial[Any], arrays: Sequence[Any]) -> Handle:
    """Puts flat records into the lists of other records, as the tools for systematics and jet corrections do."""
    if function.keywords.keys() != {"data"} or len(arrays) != 1:
        raise Unsupported("this function")
    records = handle(function.keywords["data"])
    return _native.transform(
        [handle(arrays[0])], lambda found: [records] if found[0].item_kind() == "record" else None
    )[0]


def _look_up(function: partial[Any], arrays: Sequence[Any]) -> Any:
    """A call of one of `coffea.lookup_tools`."""
    try:
        lookup, constants, places = (
            function.keywords[key] for key in ("thelookup", "__non_array_args__", "__arg_indices__")
        )
        method = type(lookup)._evaluate
        kind = method.__qualname__.partition(".")[0] if method.__module__.startswith("coffea.") else None
        if kind == "dense_lookup":
            evaluate = partial(_dense_lookup, lookup._values, lookup._axes)
            return _native.transform(list(map(handle, arrays)), partial(_at_numbers, evaluate, constants, places))[0]
        if kind == "correctionlib_wrapper":
            return lookup._corr.evaluate(*correctionlib.in_order(arrays, constants, places))
    except (AttributeError, KeyError) as error:
        raise Unsupported("this look-up") from error
    return correctionlib.on_cpu(function, arrays)


def _at_numbers(evaluate: Any, constants: Any, places: Any, arrays: list[Handle]) -> list[Handle] | None:
    if any(array.item_kind() in ("list", "option", "union") for array in arrays):
        return None
    return [evaluate(correctionlib.in_order(arrays, constants, places))]


def _dense_lookup(values: np.ndarray, axes: Any, inputs: Sequence[Any]) -> Handle:
    """The value of the bin that the inputs are in, or of the nearest bin."""
    axes = [axes] if isinstance(axes, np.ndarray) else axes
    if not values.ndim == len(axes) == len(inputs):
        raise Unsupported("this look-up")
    index: Any = 0
    for bins, edges, x in zip(values.shape, axes, inputs, strict=True):
        # Without the outer edges, what lies beyond them is in the first bin or the last.
        inner = np.asarray(edges)[1:bins]
        place = (
            _native.digitize(x, handle(inner), False) if isinstance(x, Handle) else int(inner.searchsorted(x, "right"))
        )
        index = _native.ufunc("add", [handle(_native.ufunc("multiply", [index, bins])), place])
    return _native.take(handle(values.ravel()), index)


OVERRIDES: dict[tuple[str, str], type] = {(_BASE, "NanoEvents"): _Events, (_BASE, "NanoCollection"): _Collection}
TRANSFORMS = {
    ("coffea.util", "rewrap_recordarray"): _rewrap,
    ("coffea.lookup_tools.lookup_base", "getfunction"): _look_up,
}
