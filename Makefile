# make run PHOTOS=~/Pictures   set up, then serve those photos
# make test                    set up, then run the tests
# make lint                    check style, types and the direction of imports
# make pins                    choose new versions for constraints.txt

PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint pins

# Not every shell expands the ~ in PHOTOS=~/Pictures.
run: .venv/for-running
	$(BIN)/tagrank serve --port $(PORT) $(if $(PHOTOS),"$(patsubst ~/%,$(HOME)/%,$(PHOTOS))")

test: .venv/for-testing
	$(BIN)/pytest

lint: .venv/for-testing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: .venv/for-testing
	$(BIN)/uv pip compile pyproject.toml --extra site --extra raw --extra dev --quiet --upgrade \
		--universal --python-version 3.11 --no-header --no-annotate --output-file constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/for-running: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Tagrank into .venv, which takes a minute or two."
	$(INSTALL) --editable '.[raw]'
	@touch $@

.venv/for-testing: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[site,raw,dev]'
	@touch $@
