"""`python -m training` trains the graph network, then the stacker, and writes the weights that motemap ships."""

from pathlib import Path

import click
import numpy as np
from rich.console import Console
from rich.progress import track

from motemap.localization.learned.model import Weights
from motemap.localization.learned.weights import WEIGHTS_FILE
from training import graph_network, stacker


@click.command()
@click.option("--steps", default=18_000, type=click.IntRange(1), show_default=True, help="For the graph network.")
@click.option("--sites", default=3_000, type=click.IntRange(1), show_default=True, help="For the stacker.")
@click.option("--seed", default=0, show_default=True)
@click.option("--output", default=WEIGHTS_FILE, type=click.Path(dir_okay=False, writable=True, path_type=Path))
def main(steps: int, sites: int, seed: int, output: Path) -> None:
    """Train the estimator on simulated sites."""
    console, reports = Console(stderr=True), []
    for trained in track(graph_network.train(steps, seed), "Graph network", steps, console=console):
        reports.append(trained.losses)
        if len(reports) == 500:
            console.print({name: round(float(np.nanmean([r[name] for r in reports])), 3) for name in reports[0]})
            reports.clear()
    weights = as_stored(trained.weights)
    solved = list(track(stacker.solved_sites(weights, sites, seed), "Solves", sites, console=console))
    np.savez_compressed(output, allow_pickle=False, **weights, **as_stored(stacker.train(solved, seed)))
    console.print(f"Wrote {output}")


def as_stored(weights: Weights) -> Weights:
    return {name: np.asarray(array, np.float16) for name, array in weights.items()}


if __name__ == "__main__":
    main()
