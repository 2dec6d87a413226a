from collections.abc import Callable, Iterator
from typing import Any

import awkward as ak
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gawky
from gawky.jax import differentiable

COUNTS = [2, 0, 3, 1]
GRID = np.random.default_rng(0).normal(size=(4, 3))

# Each takes `ak` or `jnp`, `np` or `jnp`, and a regular array.
FORMULAS: list[Callable[[Any, Any, Any], Any]] = [
    lambda a, n, x: a.sum(n.sin(x) * x),
    lambda a, n, x: a.sum(a.max(x, axis=1) ** 2),
    lambda a, n, x: a.mean(a.prod(x, axis=1)) / a.sum(n.exp(x[:, 0])),
    lambda a, n, x: a.sum(a.where(x > 0, n.sqrt(abs(x)), x * x)),
    lambda a, n, x: a.sum(a.sort(x, axis=1)[:, 1] * a.std(x, axis=1)),
]


@pytest.fixture(autouse=True)
def float64() -> Iterator[None]:
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", False)


@pytest.mark.parametrize("formula", FORMULAS)
def test_gradients_agree_with_jaxs_own(formula: Any) -> None:
    value, gradient = jax.value_and_grad(lambda x: formula(jnp, jnp, x))(GRID)
    np.testing.assert_allclose(gawky.grad(lambda x: formula(ak, np, x))(gawky.Array(GRID)).to_numpy(), gradient)
    bridged = jax.value_and_grad(differentiable(lambda x: formula(ak, np, x)))
    for found in (bridged(GRID), jax.jit(bridged)(GRID)):
        np.testing.assert_allclose(found[0], value)
        np.testing.assert_allclose(found[1], gradient)


def test_a_ragged_step_sits_between_jaxs_own(device: gawky.Device) -> None:
    counts, rows = gawky.Array(COUNTS, device=device), np.repeat(range(4), COUNTS)

    def ragged(fit: dict[str, Any], pt: Any, power: Any) -> Any:
        return ak.sum((ak.unflatten(pt, counts) * fit["scale"] + fit["shifts"]) ** power, axis=1)

    def segmented(fit: dict[str, Any], pt: Any, power: Any) -> Any:
        return jax.ops.segment_sum((pt * fit["scale"] + fit["shifts"][rows]) ** power, rows, 4)

    def gradients(step: Any) -> Any:
        loss = jax.grad(lambda fit, pt: jnp.tanh(step(fit, jnp.exp(pt), 2) / 50).sum(), argnums=(0, 1))
        return jax.tree.leaves(jax.jit(loss)({"scale": 1.5, "shifts": GRID[:, 0]}, GRID.ravel()[:6]))

    bridged = differentiable(ragged, jax.ShapeDtypeStruct((4,), float))
    for found, expected in zip(gradients(bridged), gradients(segmented), strict=True):
        np.testing.assert_allclose(found, expected)


def test_it_maps_and_gives_a_jacobian() -> None:
    longest = differentiable(lambda x: ak.max(ak.unflatten(x, [2, 1]), axis=1), jax.ShapeDtypeStruct((2,), float))
    assert jax.vmap(longest)(jnp.array([[1.0, 2, 3], [6, 5, 4]])).tolist() == [[2, 3], [6, 4]]
    assert jax.jacrev(longest)(jnp.array([1.0, 2, 3])).tolist() == [[0, 1, 0], [0, 0, 1]]


def test_complex_gradients_follow_jaxs_convention() -> None:
    z = GRID[0] + 1j * GRID[1]
    squared = differentiable(lambda z: z * z, z)
    found, expected = (jax.grad(lambda z, f=f: abs(f(z) + 1j).sum())(z) for f in (squared, jnp.square))
    np.testing.assert_allclose(found, expected)


def test_float32_stays_float32() -> None:
    jax.config.update("jax_enable_x64", False)
    value, gradient = jax.value_and_grad(differentiable(lambda x: ak.mean(x * x)))(jnp.array([1.0, 3.0]))
    assert (value, value.dtype, gradient.tolist(), gradient.dtype) == (5, "float32", [1, 3], "float32")


def test_a_result_of_another_shape_is_refused() -> None:
    with pytest.raises(Exception, match=r"gave the shape \(4, 3\)"):
        differentiable(lambda x: x, GRID.T)(GRID).block_until_ready()
