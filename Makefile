ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python .venv --constraints constraints.txt --editable
CONFIGS := $(wildcard configs/*.yaml)

.PHONY: install demo test lint smoke figures recheck docs bench weights constraints versions

install: .venv/installed-dev

demo: .venv/installed
	$(BIN)/sblx run configs/rmse_vs_snr.yaml

test: install
	$(BIN)/pytest -q -n auto --dist worksteal

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

smoke: .venv/installed
	rm -rf scratch/smoke
	$(BIN)/sblx run $(CONFIGS) --trials 2 --out scratch/smoke/results --figures scratch/smoke/figures
	$(BIN)/sblx report --results scratch/smoke/results --figures scratch/smoke/figures --out scratch/smoke/reproduction.md

figures: .venv/installed
	$(BIN)/sblx run $(CONFIGS)
	$(BIN)/sblx report

recheck: .venv/installed
	$(BIN)/sblx recheck $(dir $(wildcard results/*/manifest.json))
	$(BIN)/sblx report

docs: .venv/installed
	$(BIN)/python -m docs.update_reference
	$(BIN)/sblx init .

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(PARTS)

weights: install
	for config in configs/training/*.yaml; do $(BIN)/sblx train $$config --out sbl_experiments/weights || exit 1; done

constraints: .venv/has-uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt

versions: .venv/has-uv
	UV=$(BIN)/uv .ci/versions

.venv/has-uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	touch $@

.venv/installed: pyproject.toml constraints.txt | .venv/has-uv
	$(INSTALL) .
	$(BIN)/python -m compileall -q sbl_experiments
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | .venv/has-uv
	$(INSTALL) '.[$*]'
	$(BIN)/python -m compileall -q sbl_experiments
	touch $@ .venv/installed
