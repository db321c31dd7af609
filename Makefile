# make run PHOTOS=~/Pictures   set up, then serve those photos
# make test                    set up, then run the tests
# make lint                    check style, types and the direction of imports
# make platforms               check that the pins have wheels wherever docs/install.md says so
# make pins                    choose new versions for constraints.txt

# On Windows, make may have only cmd.exe: no `touch`, no single quotes, and no / in a bare command.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
HOME ?= $(USERPROFILE)
else
PYTHON ?= python3
BIN := .venv/bin
endif

PORT ?= 8000
# Nothing is compiled. pyvips comes only as source, which is plain Python.
INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check \
	--constraint constraints.txt --only-binary :all: --no-binary pyvips
HINT := docs/install.md lists what is supported. For another Python, delete .venv and set PYTHON.

.PHONY: run test lint platforms pins

# Not every shell expands the ~ in PHOTOS=~/Pictures.
run: .venv/for-running
	"$(BIN)/tagrank" serve --port $(PORT) $(if $(PHOTOS),"$(patsubst ~/%,$(HOME)/%,$(PHOTOS))")

test: .venv/for-testing
	"$(BIN)/pytest" --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: .venv/for-testing
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

platforms: .venv/for-testing
	"$(BIN)/pytest" tests/platforms.py

pins: .venv/for-testing
	"$(BIN)/uv" pip compile pyproject.toml --extra site --extra raw --extra dev --quiet --upgrade \
		--universal --python-version 3.11 --no-header --no-annotate --output-file constraints.txt

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/for-running: EXTRAS := raw
.venv/for-testing: EXTRAS := site,raw,dev
.venv/for-running .venv/for-testing: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo Installing Tagrank into .venv, which takes a minute or two.
	@$(INSTALL) --editable ".[$(EXTRAS)]" || (echo $(HINT) && exit 1)
	@echo done > $@
