PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
# Without cached bytecode, each command that a test or a benchmark starts takes 0.2 s longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run kernels test lint docs soak bench schemas

run: .venv/has-core
	$(BIN)/ratings demo
	$(BIN)/ratings serve --demo --port $(PORT)

# Compiled once here, or each process of the tests would compile them for itself.
kernels: .venv/has-dev
	$(BIN)/python -m stream.workers.warm_up

# Most of the Kafka tests' time is spent waiting, so more run at once than there are cores.
test: kernels
	@command -v java >/dev/null && command -v mvn >/dev/null \
		|| echo "Java or Maven is missing, so the Kafka tests cannot run."
	$(BIN)/pytest --numprocesses 3 --dist worksteal --durations 15

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site . build/docs
	@echo "Open build/docs/index.html"

soak: .venv/has-dev
	$(BIN)/python -m tests.faults.harness

# The peers get an environment of their own.
bench: .venv-bench/has-bench
	.venv-bench/bin/python -m benchmarks $(ONLY)

schemas: .venv/has-core
	$(BIN)/python -m stream.events.schemas schemas

.venv/bin/uv:
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet uv

# uv does not see the versions that pyenv has but has not switched on.
NEWER_PYTHON = $(shell exec 2>/dev/null; \
	for python in $(PYTHON) python3.12 python3.13 python3.14 \
		"$$(uv python find --system '>=3.12')" "$$(pyenv root)"/versions/3.*/bin/python; do \
		"$$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' && echo "$$python" && break; \
	done)
NO_NEWER_PYTHON = shapiq, a peer, needs Python 3.12 or later. Install one, or pass PYTHON=its-path

.venv-bench/has-uv:
	"$(or $(NEWER_PYTHON),$(error $(NO_NEWER_PYTHON)))" -m venv --clear .venv-bench
	.venv-bench/bin/pip install --quiet uv && touch $@

INSTALL = $(@D)/bin/uv pip install --quiet --compile-bytecode --python $(@D)/bin/python --editable

.venv/has-core: pyproject.toml | .venv/bin/uv
	$(INSTALL) . && touch $@

.venv/has-dev: pyproject.toml | .venv/bin/uv
	$(INSTALL) '.[dev]' && touch $@

.venv-bench/has-bench: pyproject.toml .venv-bench/has-uv
	$(INSTALL) '.[bench,dev]' && touch $@
