"""Ragged computations inside JAX's `grad`, `jit` and `vmap`."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import awkward as ak
import jax
import jax.numpy as jnp
import numpy as np

from ._array import Array, from_dlpack
from ._gradients import vjp
from ._handles import handle, to_host

__all__ = ["differentiable"]


def differentiable(function: Callable[..., Any], result: Any = None) -> Callable[..., jax.Array]:
    """Makes a function of gawky's arrays one of JAX's, with a `jax.custom_vjp` that gawky computes.

    Its arguments are arrays, numbers or pytrees of them, which `function` gets as gawky's arrays and numbers. It
    closes over anything ragged. It gives one rectangular array, whose `shape` and `dtype` are those of `result`: by
    default one number, of the arguments' float type.
    """

    @wraps(function)
    def in_jax(*args: Any) -> jax.Array:
        given, tree = jax.tree.flatten(args)
        leaves = [jnp.asarray(leaf) for leaf in given]
        if result is None:
            described = jax.ShapeDtypeStruct((), jnp.result_type(float, *leaves))
        else:
            described = jax.ShapeDtypeStruct(result.shape, jax.dtypes.canonicalize_dtype(result.dtype))
        return _with_gradient(lambda leaves: function(*jax.tree.unflatten(tree, leaves)), described)(leaves)

    return in_jax


def _with_gradient(function: Callable[[list[Any]], Any], result: jax.ShapeDtypeStruct) -> Callable[..., jax.Array]:
    on_host = partial(jax.pure_callback, vmap_method="sequential")

    @jax.custom_vjp
    def value(leaves: list[jax.Array]) -> jax.Array:
        return on_host(lambda leaves: _numbers(function(list(map(from_dlpack, leaves))), result), result, leaves)

    def backward(leaves: list[jax.Array], weights: jax.Array) -> tuple[list[Any]]:
        floats = {at: _described(leaf) for at, leaf in enumerate(leaves) if jnp.issubdtype(leaf.dtype, jnp.inexact)}
        gradients = on_host(partial(_gradients, function, floats), floats, leaves, weights)
        return ([gradients.get(at) for at in range(len(leaves))],)

    value.defvjp(lambda leaves: (value(leaves), leaves), backward)
    return value


def _gradients(
    function: Callable[[list[Any]], Any], floats: dict[int, Any], leaves: list[jax.Array], weights: jax.Array
) -> dict[int, np.ndarray]:
    """The floats are the fields of one record, so that one pass gives all their gradients."""

    def of_record(record: Any) -> Any:
        return function([record[str(at)][0] if at in floats else from_dlpack(leaf) for at, leaf in enumerate(leaves)])

    record = Array({str(at): np.asarray(leaves[at])[np.newaxis] for at in floats})
    # JAX's cotangent of a complex number is the conjugate of the derivatives by its two parts.
    gradient = vjp(of_record, record, np.conj(np.asarray(weights)))[1].eval()
    return {at: np.conj(_numbers(gradient[str(at)], described, (1,))) for at, described in floats.items()}


def _described(leaf: jax.Array) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype)


def _numbers(value: Any, described: jax.ShapeDtypeStruct, outer: tuple[int, ...] = ()) -> np.ndarray:
    held = handle(value)
    numbers = ak.to_numpy(to_host(held), allow_missing=False)
    shape = numbers.shape[1:] if held.ndim() == 0 else numbers.shape
    if shape != outer + described.shape:
        raise ValueError(f"the function gave the shape {shape}, and its `result` has {described.shape}")
    return numbers.reshape(described.shape).astype(described.dtype)
