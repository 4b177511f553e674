"""Fits a small network."""
import equinox as eqx
import jax
import jax.numpy as jnp
import optax

print("training on", jax.devices())
model = eqx.nn.MLP(4, 1, 16, 2, key=jax.random.key(0))
optimizer = optax.adam(1e-2)
state = optimizer.init(eqx.filter(model, eqx.is_array))
for _ in range(3):
    gradients = eqx.filter_grad(lambda model: jnp.sum(model(jnp.ones(4)) ** 2))(model)
    updates, state = optimizer.update(gradients, state)
    model = eqx.apply_updates(model, updates)
