"""The `behavior` and `attrs` of an array in a pickle."""

import pkgutil
import sys
from typing import Any

from ._context import Attrs, Behavior

# The modules in these packages have a `behavior` with lambdas in it, which `pickle` refuses.
_PACKAGES = ("vector.", "coffea.")


class _Reference:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.name,)


def state(behavior: Behavior, attrs: Attrs) -> tuple[Any, Attrs] | None:
    """None if there is nothing to keep. As in Awkward, an entry of `attrs` that starts with "@" is left out."""
    lasting = {key: value for key, value in (attrs or {}).items() if not key.startswith("@")}
    return (behavior and _by_name(behavior), lasting) if behavior or lasting else None


def _by_name(behavior: Behavior) -> Any:
    for name, module in list(sys.modules.items()):
        if name.startswith(_PACKAGES) and vars(module).get("behavior") == behavior:
            return _Reference(f"{name}:behavior")
    return behavior
