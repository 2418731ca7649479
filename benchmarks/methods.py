"""Unrefined le-kspp and hlle beside their peers, and how the methods scale: `python -m benchmarks.methods`."""

import time
from collections.abc import Callable

import cvxpy as cp
import numpy as np
from scipy.sparse.csgraph import dijkstra
from sklearn.manifold import LocallyLinearEmbedding
from threadpoolctl import threadpool_limits

from localization.links import Floats, Mask
from localization.methods import hlle, le_kspp, place
from localization.methods.graph import range_graph
from localization.methods.kernel import Kernel
from localization.methods.sparse_weights import sparse_weights
from localization.network import Network
from localization.pooling import pieces
from localization.simulator import Site, simulate


def network_of(site: Site) -> Network:
    return pieces(site.links(), site.anchors, 2)[0].network


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least CPU time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def cvxpy_weights(gram: Floats, allowed: Mask, slack: float) -> Floats:
    """One node's equation 7, for the candidates that it may use."""
    weights = cp.Variable(int(allowed.sum()))
    gram = gram[np.ix_(allowed, allowed)]
    root, tolerance = np.linalg.cholesky(gram).T, slack / np.linalg.inv(gram).sum()
    constraints = [cp.sum(weights) == 1, cp.norm(root @ weights) <= np.sqrt(tolerance)]
    cp.Problem(cp.Minimize(cp.norm1(weights)), constraints).solve()
    return np.asarray(weights.value)


def compare(label: str, ours: float, peer: float) -> None:
    print(f"{label:62}{ours:8.3f}{peer:8.3f}{peer / ours:7.1f}x", flush=True)


def le_kspp_against_cvxpy() -> None:
    network = network_of(simulate("grid", 441, side=200))
    kernel = Kernel(network)
    others, allowed = kernel.candidates(le_kspp.CANDIDATES)
    gram, slack = le_kspp.programs(kernel, others, allowed), le_kspp.SLACK
    peer = seconds(lambda: [cvxpy_weights(*program, slack) for program in zip(gram, allowed, strict=True)], 3)
    weights = seconds(lambda: sparse_weights(gram, allowed, slack))
    compare("l1 weights, 441 nodes; cvxpy per node", weights, peer)
    compare("all of le-kspp, 441 nodes; cvxpy's weights alone", seconds(lambda: place("le-kspp", network)), peer)


def hlle_against_scikit_learn() -> None:
    network = network_of(simulate("random", 1000))
    peer = LocallyLinearEmbedding(n_neighbors=hlle.NEIGHBOURHOOD, method="hessian", random_state=0)
    ours, paths = seconds(lambda: place("hlle", network)), dijkstra(range_graph(network))
    whole = seconds(lambda: peer.fit_transform(dijkstra(range_graph(network))), 3)
    compare("all of hlle, 1,000 nodes; shortest paths and scikit-learn", ours, whole)
    compare(
        "all of hlle, 1,000 nodes; scikit-learn, given the paths", ours, seconds(lambda: peer.fit_transform(paths), 3)
    )


def scaling() -> None:
    print(f"\n{'seconds at 30 neighbours':62}{'500':>8}{'2,000':>8}{'growth':>8}")
    networks = [network_of(simulate("random", nodes)) for nodes in (500, 2000)]
    for name in ("le-kspp", "hlle", "dhlle", "le-klpp", "mds-map", "isomap", "dwmds"):
        compare(name, *(seconds(lambda: place(name, network), 3) for network in networks))  # noqa: B023


if __name__ == "__main__":
    print(f"{'CPU seconds on one thread':62}{'ours':>8}{'peer':>8}{'ratio':>8}")
    with threadpool_limits(1):
        le_kspp_against_cvxpy()
        hlle_against_scikit_learn()
        scaling()
