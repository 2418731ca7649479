"""Fits the weights of the graph network."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from motemap.localization.learned import model
from motemap.localization.learned.model import Array, Inputs, Outputs, Weights
from training.examples import Example, examples

BATCH = 12
MATRIX_RATE, OTHER_RATE = 3.5e-3, 1.5e-3
WARM_UP = 150  # steps
LONGEST_GRADIENT = 12.0  # of one example, so that a hopeless site cannot steer a step


class Progress(NamedTuple):
    weights: Weights
    losses: dict[str, Array]  # the means over a batch


def initial_weights(inputs: Inputs, rng: np.random.Generator) -> Weights:
    """Layers that add to a residual stream, or move nodes, start small."""
    pair, node, weights = model.PAIR_WIDTH, model.NODE_WIDTH, {}

    def layer(name: str, fan_in: int, fan_out: int, gain: float = 1.0, bias: bool = True) -> None:
        weights[name] = rng.normal(0, gain / fan_in**0.5, (fan_in, fan_out))
        if bias:
            weights[f"{name}_bias"] = np.zeros(fan_out)

    layer("embed_nodes", inputs.nodes.shape[-1], node)
    layer("embed_pairs", inputs.pairs.shape[-1], pair)
    for block in range(model.BLOCKS):
        layer(f"{block}.sides", pair, 2 * model.TRIANGLES + model.HEADS)
        layer(f"{block}.nodes_in", 3 * node + model.HEADS * pair, 3 * node // 2)
        layer(f"{block}.nodes_out", 3 * node // 2, node, 0.3)
        layer(f"{block}.ends", node, 4 * pair, 0.4)
        layer(f"{block}.own", pair, 2 * pair, bias=False)
        layer(f"{block}.triangles", model.TRIANGLES, 2 * pair, 0.3, bias=False)
        layer(f"{block}.pairs", 2 * pair, pair, 0.2, bias=False)
        if block >= model.FIRST_MAP:
            layer(f"{block}.pair_head", pair, 5, 0.1)
            layer(f"{block}.node_head", node, 2, 0.1)
            weights[f"{block}.pair_head_bias"][0], weights[f"{block}.node_head_bias"][1] = 0.8, 1
        if block > model.FIRST_MAP:
            layer(f"{block}.geometry", 8, pair, 0.3, bias=False)
            layer(f"{block}.residuals", 5, node, 0.3, bias=False)
    layer("doubts_in", node + pair + 5, node)
    layer("doubts_out", node, 2, 0.1)
    return {name: jnp.asarray(array, jnp.float32) for name, array in weights.items()}


def losses(outputs: Outputs, example: Example) -> dict[str, Array]:
    """Errors are over the site's RMS radius. Their logarithm makes a tenth off count alike on easy and hard sites."""
    inputs, truth, free = example.inputs, example.truth, 1 - example.inputs.fixed
    size = jnp.sqrt(truth.var(axis=0).sum())
    errors = [jnp.sqrt(((guess.points - truth) ** 2).sum(axis=1) + 1e-12) for guess in outputs.guesses]
    log_rmse = [jnp.log(jnp.sqrt(jnp.average(error**2, weights=free)) / size + 0.15) for error in errors]
    distances = jnp.linalg.norm(truth[:, None] - truth, axis=2)
    misses = [
        (jnp.abs(guess.lengths - distances) / (distances + jnp.maximum(size, 1))).mean() for guess in outputs.guesses
    ]
    right_floor = [(guess.floors * example.floors).sum(axis=1) for guess in outputs.guesses]
    surprise = [jnp.average(-jnp.log(chance + 1e-4), weights=free) for chance in right_floor]
    outside = jnp.log(jax.lax.stop_gradient(errors[-1]) + 1e-3 * size) - outputs.log_radius95
    doubted = inputs.has_survey * free
    accusation = optax.sigmoid_binary_cross_entropy(outputs.wrong_logit, example.wrong)
    return {
        "position": log_rmse[-1],
        "earlier positions": 0.06 * sum(log_rmse[:-1]),
        "lengths": 0.4 * sum(misses),
        "floors": 0.6 * surprise[-1] + 0.1 * sum(surprise[:-1]),
        "radius": 1.5 * jnp.average(pinball(outside), weights=free),
        "mistakes": (accusation * doubted).sum() / jnp.sqrt(doubted.sum() + 1),
    }


def pinball(excess: Array, quantile: float = 0.95) -> Array:
    """Least on average when `quantile` of the values are below 0."""
    return jnp.maximum(quantile * excess, (quantile - 1) * excess)


def train(steps: int, seed: int) -> Iterator[Progress]:
    """Yields after each step."""
    stream = examples(seed)
    weights = initial_weights(next(stream).inputs, np.random.default_rng(seed))
    optimizer = _optimizer(weights, steps)
    state = optimizer.init(weights)

    @jax.jit
    def step(weights: Weights, state: optax.OptState, gradient: Weights) -> tuple[Weights, optax.OptState]:
        updates, state = optimizer.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state

    zero = jax.tree.map(jnp.zeros_like, weights)
    for _ in range(steps):
        gradient, reports = zero, []
        for example in islice(stream, BATCH):
            gradient, report = _add_gradient(gradient, weights, example)
            reports.append(report)
        weights, state = step(weights, state, gradient)
        yield Progress(weights, {name: np.mean([report[name] for report in reports]) for name in reports[0]})


@jax.jit
def _add_gradient(total: Weights, weights: Weights, example: Example) -> tuple[Weights, dict[str, Array]]:
    def loss(weights: Weights) -> tuple[Array, dict[str, Array]]:
        each = losses(model.forward(weights, example.inputs, jax.lax.stop_gradient), example)
        return sum(each.values()), each

    gradient, report = jax.grad(loss, has_aux=True)(weights)
    length = optax.tree.norm(gradient)
    share = jnp.minimum(1, LONGEST_GRADIENT / length) / BATCH
    added = jax.tree.map(lambda so_far, own: so_far + jnp.nan_to_num(share * own), total, gradient)
    return added, report | {"gradient": length}


def _optimizer(weights: Weights, steps: int) -> optax.GradientTransformation:
    """Muon for the hidden matrices and Adam for the rest. The rates fall to 0 over the last four fifths."""

    def schedule(rate: float) -> optax.Schedule:
        return lambda step: rate * jnp.minimum(jnp.minimum((step + 1) / WARM_UP, 1), 1.25 * (1 - step / steps))

    hidden = {name: w.ndim == 2 and min(w.shape) >= 16 and "embed" not in name for name, w in weights.items()}
    muon = optax.contrib.muon(schedule(MATRIX_RATE), weight_decay=0.06, consistent_rms=0.2)
    labels = {name: "matrix" if is_hidden else "other" for name, is_hidden in hidden.items()}
    return optax.partition({"matrix": muon, "other": optax.adam(schedule(OTHER_RATE), b2=0.99)}, labels)
