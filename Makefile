# Every target does its own set-up. All that it needs beforehand is Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
RUNS := .venv/.runs
READY := .venv/.installed
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint requirements.lock --quiet --editable
# The tests start newsift many times, and compiling its libraries anew would double that cost.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint services-up services-down deployment-check docs lock model bench

demo: $(RUNS)  ## Crawl a sample site on loopback, and show what was forwarded
	@$(BIN)/newsift demo

install: $(READY)  ## Put newsift and its development tools in .venv

test: lint  ## Lint, check types, and run all tests, on real Kafka and Redis
	$(BIN)/python -m tools.servers install
	$(BIN)/python -m tools.deployment_tools
	$(BIN)/newsift download --training  # outside any test's time limit
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

services-up: $(READY)  ## Kafka on 127.0.0.1:9092 and Redis on 127.0.0.1:6379
	$(BIN)/python -m tools.servers up

services-down: $(READY)
	$(BIN)/python -m tools.servers down

deployment-check: $(READY)  ## As root on Debian: build and run the image, and apply the manifests
	$(BIN)/python -m tools.deployment_check

docs: $(READY)  ## Write the generated pages: the settings and the feed's JSON Schema
	$(BIN)/python -m tools.generated_docs

lock: $(READY)  ## Pin versions anew, after a change to the dependencies
	$(BIN)/python -m tools.lock

model: $(READY)  ## Rebuild the shipped relevance model from BENCH_DATA
	$(BIN)/python -m benchmarks.relevance.build

bench: $(READY)  ## Measure speed and memory on BENCH_DATA
	test -d build/benchmarks/train-only || $(BIN)/python -m benchmarks.relevance.build --train-only
	$(BIN)/python -m benchmarks.speed

$(READY): $(RUNS)
	$(INSTALL) '.[dev]'
	@touch $@

$(RUNS): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "newsift needs Python 3.11 or later.")'
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock uv; }
	$(INSTALL) .
	@touch $@
