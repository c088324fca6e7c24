# Each target sets up what it needs in $(VENV). Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --editable
TEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo explore test test-all lint docs

demo: $(VENV)/.core
	$(BIN)/herdsim demo

explore: $(VENV)/.explore
	$(BIN)/herdsim explore

test: $(VENV)/.dev
	$(TEST) -m "not slow"

test-all: $(VENV)/.dev
	$(TEST)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.core: setup.cfg | $(BIN)/uv
	$(INSTALL) .
	touch $@

$(VENV)/.explore: setup.cfg | $(BIN)/uv
	$(INSTALL) '.[explore]'
	touch $@

$(VENV)/.dev: setup.cfg | $(BIN)/uv
	$(INSTALL) '.[dev,explore]'
	touch $@
