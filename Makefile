# Every target first sets up .venv, and does so again when a pyproject.toml has changed.

FILE ?= docs/examples/ucb.toml
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)

BIN := .venv/bin
INSTALLED := .venv/.installed
PROJECTS := $(wildcard plugins/*/pyproject.toml)
PLUGINS := $(PROJECTS:/pyproject.toml=)

# The plugins' tests share the core's compiled kernels, and stay out of the user's cache.
test test-oldest test-newest: export ADAPTIVE_BIAS_CACHE ?= $(CURDIR)/.pytest_cache/kernels

.PHONY: run test lint docs benchmark install

run: $(INSTALLED)
	$(BIN)/adaptive-bias run "$(FILE)"

# Each plugin is tested apart, as its author would, so that test files may share names.
define test_with
	$(1)/adaptive-bias plugins
	$(1)/pytest -n 2
	@set -e; for tests in $(wildcard $(PLUGINS:=/tests)); do $(1)/pytest -n 2 $$tests; done
endef

test: $(INSTALLED)
	$(call test_with,$(BIN))

.PHONY: test-oldest test-newest coverage

# The same tests at each end of the supported versions, each in an environment of its own.
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.15
test-oldest: VERSIONS = $(OLDEST_PYTHON) lowest-direct
test-newest: VERSIONS = $(NEWEST_PYTHON) highest
test-oldest test-newest: $(BIN)/uv
	$(BIN)/uv venv --clear --python $(firstword $(VERSIONS)) .venv/$@
	$(BIN)/uv pip install --python .venv/$@ --resolution $(lastword $(VERSIONS)) \
		-e ".[test]" $(PLUGINS:%=-e "%[dev]")
	$(call test_with,.venv/$@/bin)

# Coverage cannot see compiled kernels, so the tests that are small enough run again without numba.
UNCOMPILED := tests/test_agreement.py::test_on_given_tables tests/test_any_input.py::test_any_parameters
coverage: $(INSTALLED)
	$(BIN)/pytest -n 2 --cov --cov-report= --cov-fail-under=0
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -n 2 --cov --cov-append $(UNCOMPILED)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict adaptive_bias
	@set -e; for plugin in $(PLUGINS); do $(BIN)/mypy --strict --exclude /tests/ $$plugin; done

# Any warning fails the build. It starts afresh, since a cached page would not repeat its warnings.
docs: $(INSTALLED)
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . site
	@echo "Open site/index.html"

benchmark: $(INSTALLED)
	$(BIN)/python tests/benchmarks/speed.py

install: $(INSTALLED)

$(BIN)/pip:
	$(or $(PYTHON),$(error Python 3.11 or later was not found. Name it: make PYTHON=/path/to/python)) -m venv .venv

$(INSTALLED): pyproject.toml $(PROJECTS) | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[dev,docs]" $(PLUGINS:%=-e "%[dev]")
	@touch $@
