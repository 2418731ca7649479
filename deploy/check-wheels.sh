#!/usr/bin/env bash
# Fails unless every dependency has a wheel for 64-bit Raspberry Pi OS 12: aarch64, glibc 2.36, Python 3.11.
# uv does the resolving because pip would judge environment markers by the machine that it runs on.
set -euo pipefail
cd "$(dirname "$0")/.."

pins=$(.venv/bin/uv pip compile pyproject.toml --extra postgresql --quiet --no-header --no-annotate --upgrade \
  --only-binary :all: --python-version 3.11 --python-platform aarch64-manylinux_2_36)
echo "$pins"
echo "All $(wc -l <<<"$pins") dependencies have a wheel for aarch64."
