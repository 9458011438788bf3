PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-models lint format check-wheel

demo: $(READY)
	$(BIN)/runtally demo

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# Downloads PyTorch and about 1.5 GB of models. WordNet comes from the system, or $WNSEARCHDIR.
test-models: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check torch==2.13.0 'transformers[serving]>=5'
	$(BIN)/pytest -m models

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# An editable install hides data files that the wheel lacks.
check-wheel: $(READY)
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m build --outdir "$$scratch/dist" . > "$$scratch/build.log" 2>&1 \
		|| { cat "$$scratch/build.log"; exit 1; }; \
	$(PYTHON) -m venv "$$scratch/venv"; \
	"$$scratch/venv/bin/pip" install --quiet --disable-pip-version-check \
		"$$(ls "$$scratch"/dist/*.whl)[ona]"; \
	cd "$$scratch"; unset RUNTALLY_DB; \
	venv/bin/runtally demo < /dev/null; \
	venv/bin/python "$(CURDIR)/tests/installed_smoke.py"

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"runtally needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[ona,dask,dev]'
	touch $@
