import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.localization.methods import le_kspp
from motemap.localization.methods.kernel import Kernel
from motemap.localization.methods.sparse_weights import sparse_weights
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate


def check_against_cvxpy(gram, allowed, slack, weights):
    gram, tolerance = gram[np.ix_(allowed, allowed)], slack / np.linalg.inv(gram[np.ix_(allowed, allowed)]).sum()
    s = cp.Variable(allowed.sum())
    limits = [cp.sum(s) == 1, cp.norm(np.linalg.cholesky(gram).T @ s) <= np.sqrt(tolerance)]
    assert np.abs(weights).sum() == pytest.approx(cp.Problem(cp.Minimize(cp.norm1(s)), limits).solve(), rel=1e-5)
    assert weights.sum() == pytest.approx(1)
    assert weights[allowed] @ gram @ weights[allowed] <= tolerance * (1 + 1e-7)
    assert not weights[~allowed].any()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.integers(2, 20), st.sampled_from([1.01, 1.1, 2, 50]))
def test_objective_matches_cvxpy(seed, size, slack):
    rng = np.random.default_rng(seed)
    offsets = rng.normal(1, 1, (4, size, 6))
    gram, allowed = offsets @ offsets.mT + 0.05 * np.eye(size), rng.random((4, size)) < 0.8
    allowed[:, 0] = True
    for program in zip(gram, allowed, [slack] * 4, sparse_weights(gram, allowed, slack), strict=True):
        check_against_cvxpy(*program)


def test_objective_matches_cvxpy_on_the_programs_of_a_site():
    site = simulate("random-c", 60)
    kernel = Kernel(components([site.links()], {}, 2)[0].network)
    candidates = kernel.candidates(le_kspp.CANDIDATES)
    gram, allowed = le_kspp.programs(kernel, candidates), candidates.allowed
    weights = sparse_weights(gram, allowed, le_kspp.SLACK)
    assert np.sum(np.abs(weights).sum(axis=1) > 1.01) > 10, "too few programs without ties to test anything"
    for program in zip(gram, allowed, [le_kspp.SLACK] * 60, weights, strict=True):
        check_against_cvxpy(*program)


def test_a_tie_goes_to_the_closest_fit_without_negative_weights():
    offsets = np.random.default_rng(0).normal(1, 1, (12, 5))
    gram, s = offsets @ offsets.T + 0.05 * np.eye(12), cp.Variable(12, nonneg=True)
    cp.Problem(cp.Minimize(cp.quad_form(s, gram)), [cp.sum(s) == 1]).solve(solver=cp.CLARABEL)
    np.testing.assert_allclose(sparse_weights(gram[None], np.ones((1, 12), bool), 1e6)[0], s.value, atol=1e-5)
