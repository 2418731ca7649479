"""Repeat the experiments of the LE-KSPP and HLLE papers, without refinement: `python -m benchmarks.papers`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import click
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from benchmarks import paper_experiments as trial

Curves = dict[str, dict[float, float]]  # series to x to error

ALE = "ALE, % of radio range"
LAYOUT_FIGURES = {"grid": 14.9, "grid-c": 19.9, "random": 17.5, "random-c": 24.6}
TABLE_1 = {
    "published le-kspp": {6.5: 17.24, 7.0: 14.11, 7.5: 11.73, 8.0: 10.46},
    "published le-klpp": {6.5: 23.71, 7.0: 15.68, 7.5: 14.04, 8.0: 12.66},
}
FIELD_FIGURES = {"published dhlle": {34.3: 2.0}, "published dwmds": {34.3: 3.5}}


@dataclass
class Experiment:
    name: str
    x_label: str
    y_label: str
    published: Mapping[str, Curves]
    summarize: Callable[[list[float]], float] = np.mean
    errors: dict[tuple[str, str, float], list[float]] = field(default_factory=lambda: defaultdict(list))

    def record(self, results: trial.Results) -> None:
        for panel, series, x, error in results:
            self.errors[panel, series, x].append(error)

    def panels(self) -> dict[str, Curves]:
        panels: dict[str, Curves] = {}
        for (panel, series, x), errors in self.errors.items():
            panels.setdefault(panel, {}).setdefault(series, {})[x] = self.summarize(errors)
        return {panel: curves | self.published.get(panel, {}) for panel, curves in panels.items()}


def published_at(*xs: float) -> dict[str, Curves]:
    return {layout: {"published le-kspp": dict.fromkeys(xs, ale)} for layout, ale in LAYOUT_FIGURES.items()}


def print_tables(experiment: Experiment) -> None:
    print(f"\n{experiment.name}: {experiment.y_label}, by {experiment.x_label}")
    for panel, curves in experiment.panels().items():
        xs = list(next(iter(curves.values())))
        print(f"{panel:26}" + "".join(f"{x:7g}" for x in xs))
        for series, curve in curves.items():
            print((f"  {series:24}" + "".join(f"{curve[x]:7.1f}" if x in curve else " " * 7 for x in xs)).rstrip())


def plot(experiment: Experiment, folder: Path) -> None:
    panels = experiment.panels()
    figure = Figure(figsize=(3.6 * len(panels) + 2.4, 4), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (panel, curves) in zip(row, panels.items(), strict=True):
        draw(axes, curves)
        axes.set(title=panel, xlabel=experiment.x_label)
    row[0].set_ylabel(experiment.y_label)
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(folder / f"papers-{experiment.name}.png", dpi=150)


def draw(axes: Axes, curves: Curves) -> None:
    published = iter(["k*", "kx"])
    for series, curve in curves.items():
        style = next(published) if series.startswith("published") else "k_:" if series == trial.BOUND else ".-"
        axes.semilogy(list(curve), list(curve.values()), style, label=series, markersize=8)
    axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    axes.tick_params(which="minor", labelleft=False)
    axes.grid(alpha=0.3)


@click.command(help=__doc__)
@click.option("--trials", type=click.IntRange(1), default=100, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--office", type=click.Path(path_type=Path), default="../shared/sites/office44", show_default=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="results", show_default=True)
def main(trials: int, seed: int, office: Path, out: Path) -> None:
    simulated = {
        trial.by_anchors: Experiment("anchors", "anchors, at a range of 50 m", ALE, published_at(10)),
        trial.by_reach: Experiment("range", "radio range in m, with 10 anchors", ALE, published_at(*trial.REACHES)),
        trial.fading_edge: Experiment("fading-edge", "anchors, at a range of 50 m", ALE, published_at(10)),
        trial.field: Experiment("field", "radio range in m", "median RMSE, m", {"range": FIELD_FIGURES}, np.median),
    }
    table_1, log = Experiment("office", "radio range in m", ALE, {"office": TABLE_1}), Console(stderr=True)
    out.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        if office.is_dir():
            table_1.record(trial.office(office))
        else:
            log.print(f"Table 1 is left out: the office data is not in {office} (see --office).", markup=False)
        for number in track(range(trials), "Trials", console=log, transient=True):
            for run, experiment in simulated.items():
                experiment.record(run(np.random.default_rng([seed, number])))
    for experiment in (*simulated.values(), table_1):
        if experiment.errors:
            print_tables(experiment)
            plot(experiment, out)
    log.print(f"The plots are in {out}/.", markup=False)


if __name__ == "__main__":
    main()
