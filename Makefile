# Needs only Python 3.11 or newer. To name one: make run PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# The Parkinson's cohort, at the commit that the published results were made from.
MCI_REPOSITORY ?= https://github.com/MohamadBadra20/Parkinson-s-Disease-Prediction-using-MRI-Images-and-Machine-Learning.git
MCI_COMMIT ?= 066970f2b8a64bdbc16e6927e9ef6858bf06c0a3

.PHONY: run mci test lab figures check lock

run: $(READY)
	$(BIN)/hodfc run data/studies/quick.yml

mci: $(READY) data/parkinson/participants.tsv
	$(BIN)/hodfc run data/studies/pd-mci.yml

data/parkinson/participants.tsv:
	git init --quiet data/parkinson
	git -C data/parkinson fetch --depth 1 "$(MCI_REPOSITORY)" "$(MCI_COMMIT)"
	git -C data/parkinson checkout --quiet --force FETCH_HEAD

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

lab: $(READY)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks/00_overview.ipynb

figures: $(READY) data/parkinson/participants.tsv
	$(BIN)/hodfc run -p methods all --out data/runs/simulated
	$(BIN)/hodfc run data/studies/planted.yml
	$(BIN)/hodfc run data/studies/abide-ucla.yml -p methods all
	$(BIN)/hodfc run data/studies/pd-mci.yml -p methods all
	$(BIN)/python -m tools.publish

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# After a change to the dependencies in pyproject.toml. Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info >= (3, 11) else 'hodfc needs Python 3.11 or newer. Name one: make PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock --editable .
	touch $@
