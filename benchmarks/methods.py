"""Every method on three sizes of site, and unrefined le-kspp and hlle beside their peers."""

import numpy as np

from benchmarks.figures import against, duration, spent
from benchmarks.measure import MOTEMAP, call, process
from benchmarks.readers import motemap_api
from benchmarks.sites import write_site
from motemap.localization.methods import METHODS, place
from motemap.localization.pooling import components
from motemap.localization.simulation.textbook import simulate

SIZES = (20, 200, 2000)  # nodes
SDP_SIZES = (20, 100)  # `sdp` refuses larger networks


def each(folder):
    """A named method is timed unrefined, since the refinement is the same for all, and is most of `auto`."""
    files = {}
    for nodes in {*SIZES, *SDP_SIZES}:
        (folder / f"{nodes}").mkdir()
        files[nodes] = write_site(folder / f"{nodes}", simulate("random", nodes, anchors=min(10, nodes // 4)))
    for method in "auto", *METHODS:
        sizes, refine = SDP_SIZES if method == "sdp" else SIZES, method == "auto"
        command = [MOTEMAP, "locate", "--method", method, *([] if refine else ["--no-refine"])]
        row = {"Method": f"`{method}`"}
        for column, nodes in zip(SIZES, sizes, strict=False):
            links, anchors = files[nodes]
            note = f" at {nodes}" if nodes != column else ""
            row[f"Command, {column:,}"] = spent(process(*command, links, "--anchors", anchors)) + note
            api = call(motemap_api, links, {"anchors": anchors, "method": method, "refine": refine})
            row[f"API, {column:,}"] = duration(api.seconds) + note
        yield row


def against_peers(_folder):
    weights, hlle = call(l1_weights, "cvxpy"), call(whole_method, "hlle", "random", 1000)
    le_kspp = call(whole_method, "le-kspp", "grid", 441, 200)
    yield against("l1 weights, 441 nodes", call(l1_weights, "ours"), "cvxpy for each node", weights, 20)
    yield against("All of `le-kspp`, 441 nodes", le_kspp, "cvxpy's weights alone", weights, 20)
    yield against("All of `hlle`, 1,000 nodes", hlle, "shortest paths and scikit-learn", call(hessian_lle, True), 2)
    yield against("All of `hlle`, 1,000 nodes", hlle, "scikit-learn, given the paths", call(hessian_lle, False), 2)


def whole_method(method, layout, nodes, side=None):
    network = _network(layout, nodes, side)
    return lambda: len(place(method, network))


def l1_weights(whose):
    from motemap.localization.methods import le_kspp
    from motemap.localization.methods.kernel import Kernel
    from motemap.localization.methods.sparse_weights import sparse_weights

    kernel = Kernel(_network("grid", 441, 200))
    candidates = kernel.candidates(le_kspp.CANDIDATES)
    gram, allowed, slack = le_kspp.programs(kernel, candidates), candidates.allowed, le_kspp.SLACK
    if whose == "ours":
        return lambda: len(sparse_weights(gram, allowed, slack))
    return lambda: len([_cvxpy_weights(*program, slack) for program in zip(gram, allowed, strict=True)])


def hessian_lle(with_paths):
    from scipy.sparse.csgraph import dijkstra
    from sklearn.manifold import LocallyLinearEmbedding

    from motemap.localization.methods.graph import range_graph
    from motemap.localization.methods.hlle import NEIGHBOURHOOD

    network = _network("random", 1000)
    paths = dijkstra(range_graph(network))
    peer = LocallyLinearEmbedding(n_neighbors=NEIGHBOURHOOD, method="hessian", random_state=0)
    return lambda: len(peer.fit_transform(dijkstra(range_graph(network)) if with_paths else paths))


def _network(layout, nodes, side=None):
    site = simulate(layout, nodes, side=side)
    return components([site.links()], site.anchors, 2)[0].network


def _cvxpy_weights(gram, allowed, slack):
    """One node's equation 7, for the candidates that it may use."""
    import cvxpy as cp

    weights = cp.Variable(int(allowed.sum()))
    gram = gram[np.ix_(allowed, allowed)]
    root, tolerance = np.linalg.cholesky(gram).T, slack / np.linalg.inv(gram).sum()
    constraints = [cp.sum(weights) == 1, cp.norm(root @ weights) <= np.sqrt(tolerance)]
    cp.Problem(cp.Minimize(cp.norm1(weights)), constraints).solve()
    return np.asarray(weights.value)
