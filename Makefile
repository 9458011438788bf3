PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

# `make UV=uv ...` installs with uv, which is much quicker than pip.
ifdef UV
CREATE := $(UV) venv --quiet --seed --allow-existing --python $(PYTHON)
INSTALL := $(UV) pip install --quiet --python $(BIN)/python
else
CREATE := $(PYTHON) -m venv
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
endif
PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal

# Tests start Python hundreds of times, and each start would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow test-models test-install lint format

demo: $(READY)
	$(BIN)/runtally demo

install: $(READY)

test: $(READY)
	$(BIN)/pytest $(PARALLEL) $(TESTS)

test-slow: $(READY)
	$(BIN)/pytest $(PARALLEL) -m slow

# Downloads PyTorch and about 1.5 GB of models. WordNet comes from the system, or $WNSEARCHDIR.
# PyTorch is always installed by pip, whose settings may name a CPU build. uv does not read them.
test-models: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile torch==2.13.0
	$(INSTALL) torch==2.13.0 'transformers[serving]>=5'
	$(BIN)/pytest -m models

# From a wheel, an sdist and git's HEAD. The newest Python is python3.14, if there is one.
test-install: $(READY)
	$(BIN)/pytest -m install tests/packaging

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
	$(CREATE) $(VENV)
	$(INSTALL) --editable '.[ona,dask,dev]'
	touch $@
