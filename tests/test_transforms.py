"""The pure functions inside other people's JAX programs."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import Mesh, NamedSharding
from scenes import pile

import bojax

ORDERS = np.stack([pile(seed, 4, (30, 40)) for seed in range(8)])


def pipeline(order):
    depth = 9.0 - order
    ownership = bojax.encode_ownership(order, depth)
    surfaces = bojax.fill_surfaces(ownership)
    tables = bojax.describe_surfaces(surfaces, ownership, max_surfaces=6)
    components = bojax.connected_components(bojax.encode_contour(order, depth))
    return surfaces, tables.occludes, components


@pytest.fixture(scope="module")
def one_by_one():
    return jax.tree.map(lambda *xs: np.stack(xs), *map(pipeline, ORDERS))


def assert_same(found, expected):
    jax.tree.map(np.testing.assert_array_equal, jax.device_get(found), expected)


def test_scan_over_vmap_gives_what_single_calls_do(one_by_one):
    _, found = jax.lax.scan(
        lambda _, x: (0, jax.vmap(pipeline)(x)), 0, ORDERS.reshape(2, 4, 30, 40)
    )
    assert_same(jax.tree.map(lambda x: x.reshape(8, *x.shape[2:]), found), one_by_one)


def test_a_batch_sharded_over_explicit_axes_stays_sharded(one_by_one):
    """Inside, this is also the test of `shard_map`."""
    mesh = jax.make_mesh((8,), ("batch",))
    with jax.set_mesh(mesh):
        found = jax.jit(pipeline)(jax.device_put(ORDERS, jax.P("batch")))
    assert_same(found, one_by_one)
    assert found[0].labels.addressable_shards[0].data.shape == (1, 30, 40)


def test_a_batch_sharded_over_auto_axes(one_by_one):
    sharding = NamedSharding(Mesh(np.array(jax.devices()), ("batch",)), jax.P("batch"))
    assert_same(jax.jit(pipeline)(jax.device_put(ORDERS, sharding)), one_by_one)


def test_masks_are_constants_to_a_gradient(one_by_one):
    def loss(weights):
        ownership = (
            bojax.encode_ownership(ORDERS[0], 9.0 - ORDERS[0] * weights) * weights[..., None]
        )
        return (bojax.fill_surfaces(ownership).layer * weights).sum()

    np.testing.assert_array_equal(jax.grad(loss)(jnp.ones((30, 40))), one_by_one[0].layer[0])


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_the_kernels_lower_without_a_host_callback(platform):
    exported = jax.export.export(jax.jit(pipeline), platforms=[platform])(ORDERS)
    assert "stablehlo.while" in exported.mlir_module()
    assert "custom_call" not in exported.mlir_module()
