"""How well the help with the survey works on the measured sites: `python -m benchmarks.survey`."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figures import markdown
from benchmarks.measured import Measured
from motemap.localization.errors import accuracy
from motemap.localization.solve import solve

# A site, its anchors, and how many sets of them are drawn.
SETTINGS = [(name, anchors, 20) for name in ("office44", "outdoor28") for anchors in (4, 6)]
SETTINGS += [("lille224", 10, 8), ("grenoble344", 10, 8)]


def times_ten(anchors):
    """Picks an anchor at a middling distance from the origin, since near the origin the mistake has no effect."""
    node, (x, y) = sorted(anchors.items(), key=lambda anchor: np.hypot(*anchor[1]))[len(anchors) // 2]
    return {node: (10 * x, y) if abs(x) > abs(y) else (x, 10 * y)}


def x_for_y(anchors):
    """Picks the anchor that this moves the most, since near the diagonal the mistake has no effect."""
    node = max(anchors, key=lambda node: abs(anchors[node][0] - anchors[node][1]))
    return {node: anchors[node][::-1]}


def swapped_ids(anchors):
    one, other, *_ = anchors
    return {one: anchors[other], other: anchors[one]}


def wrong_sign(anchors):
    """Picks the largest coordinate of all."""
    node, (x, y) = max(anchors.items(), key=lambda anchor: np.abs(anchor[1]).max())
    return {node: (-x, y) if abs(x) > abs(y) else (x, -y)}


def carried(anchors):
    """Through the anchors' centre, and half as far again."""
    node, point = next(iter(anchors.items()))
    return {node: tuple(point + 1.5 * (np.mean([*anchors.values()], axis=0) - point))}


MISTAKES = {"Times ten": times_ten, "x for y": x_for_y, "Swapped ids": swapped_ids}
MISTAKES |= {"Wrong sign": wrong_sign, "Carried": carried}


def trial(site, count, seed):
    random = np.random.default_rng(seed)
    anchors = site.anchors(count, random)
    sound = solve(site.links, anchors)
    found = {"alarm": bool(sound.survey.suspects), "expected": sound.survey.expected_error}
    found["rmse"] = accuracy(sound, site.truth).rmse
    for name, mistake in MISTAKES.items():
        wrong = mistake(anchors)
        solution = solve(site.links, anchors | wrong)
        named = {suspect.node for suspect in solution.survey.suspects}
        found[f"{name}, covered"] = accuracy(solution, site.truth).coverage
        found[name], found[f"{name}, innocent"] = named == set(wrong), bool(named - set(wrong))
    for name, node in (
        ("suggested", sound.survey.next_anchor),
        ("random", random.choice(sorted(site.truth - anchors.keys()))),
    ):
        found[name] = accuracy(solve(site.links, anchors | {node: site.truth[node]}), site.truth).rmse
    return found


@click.command()
def main():
    suspects, radii, advice = [], [], []
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for name, count, trials in SETTINGS:
            found = list(pool.map(partial(trial, Measured.read(name), count), range(100, 100 + trials)))
            mean = {key: np.mean([one[key] for one in found]) for key in found[0]}
            row = {"Site": f"`{name}`", "Anchors": str(count)}
            caught = {key: f"{mean[key]:.0%} ({mean[f'{key}, innocent']:.0%})" for key in MISTAKES}
            suspects.append(row | {"False alarms": f"{mean['alarm']:.0%}"} | caught)
            radii.append(row | {key: f"{mean[f'{key}, covered']:.0%}" for key in MISTAKES})
            errors = {"True RMSE": "rmse", "Expected": "expected", "With the suggested anchor": "suggested"}
            errors["With a random one"] = "random"
            advice.append(row | {heading: f"{mean[key]:.2f} m" for heading, key in errors.items()})
    click.echo("\n".join(map(markdown, [suspects, radii, advice])))


if __name__ == "__main__":
    main()
