"""A few steps of training. One size of group is used, since JAX compiles once for each."""

import jax
import numpy as np
import pytest
from click.testing import CliRunner

from motemap.localization.learned import model
from motemap.localization.learned.weights import WEIGHTS_FILE, shipped_weights
from training import examples, graph_network, stacker
from training.__main__ import main


@pytest.fixture(autouse=True)
def small_groups(monkeypatch):
    monkeypatch.setattr(examples, "KINDS", {(12, False): 1.0})


def test_numpy_and_jax_run_the_same_model():
    inputs = next(examples.examples(1)).inputs
    by_numpy, by_jax = model.forward(shipped_weights(), inputs), jax.jit(model.forward)(shipped_weights(), inputs)
    assert isinstance(by_numpy.guesses[-1].points, np.ndarray)
    assert by_numpy.guesses[-1].points == pytest.approx(np.asarray(by_jax.guesses[-1].points), abs=0.01)


def test_the_command_lowers_the_loss_and_writes_weights_like_the_shipped_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(graph_network, "WARM_UP", 3)
    monkeypatch.setattr(stacker, "STEPS", 20)
    result = CliRunner().invoke(main, ["--steps", "30", "--sites", "2", "--output", tmp_path / "weights.npz"])
    assert result.exit_code == 0, result.output
    trained = dict(np.load(tmp_path / "weights.npz"))
    assert {name: array.shape for name, array in trained.items()} == {n: a.shape for n, a in shipped_weights().items()}
    assert all(np.isfinite(array).all() for array in trained.values())
    assert WEIGHTS_FILE.stat().st_size < 3e6

    stream = examples.examples(2)
    unseen = [next(stream) for _ in range(30)]
    untrained = graph_network.initial_weights(unseen[0].inputs, np.random.default_rng(0))

    def loss(weights):
        weights = {name: np.asarray(array, np.float32) for name, array in weights.items()}
        return np.mean([graph_network.losses(model.forward(weights, e.inputs), e)["position"] for e in unseen])

    assert loss(trained) < loss(untrained) - 0.05
