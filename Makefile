PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-faults test-training lint

demo: .venv/has-product
	$(BIN)/motemap demo

# Tests run side by side and start many processes, so each keeps to one thread and reuses compiled modules.
PYTEST := OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest

test: .venv/has-test
	$(PYTEST) -n 3 --dist worksteal -m 'not fault' --ignore tests/training

test-faults: .venv/has-test
	$(PYTEST) -n 4 --dist worksteal -m fault --ignore tests/training

test-training: .venv/has-dev
	$(PYTEST) tests/training

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@ .venv/has-product

.venv/has-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[test,dev,train]'
	touch $@ .venv/has-test .venv/has-product
