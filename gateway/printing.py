"""A map on standard output, and what there is to say about it on standard error."""

import json
import sys

import click

from drivers.tables import write_table
from gateway import report, table


def print_map(site_map: report.Json, output: str) -> None:
    if output == "table":
        click.echo(table.positions_table(site_map))
    elif output == "csv":
        write_table(sys.stdout, table.columns(site_map), [list(row.values()) for row in site_map["positions"]])
    else:
        click.echo(json.dumps(report.geojson(site_map) if output == "geojson" else site_map, indent=2))
    sys.stdout.flush()
    for sentence in report.remarks(site_map):
        click.echo(sentence, err=True)
