PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

# Tests start Python hundreds of times, and each start would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-models test-install lint format

demo: $(READY)
	$(BIN)/runtally demo

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(TESTS)

test-slow: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

# Downloads PyTorch and about 1.5 GB of models. WordNet comes from the system, or $WNSEARCHDIR.
test-models: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check torch==2.13.0 'transformers[serving]>=5'
	$(BIN)/pytest -m models

# From a wheel, an sdist and git's HEAD. The newest Python is python3.14, if there is one.
test-install: $(READY)
	$(BIN)/pytest -m install

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"runtally needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[ona,dask,dev]'
	touch $@
