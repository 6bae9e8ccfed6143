PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable
# An older Mac has no wheel of their newest versions, so for these the pin is a ceiling.
CAPPED := exiv2|faiss-cpu|geopandas|llvmlite|numba|numpy|onnx|onnxruntime|opencv-python-headless|pyproj|sentencepiece

.PHONY: install tools run test lint browser platforms pins

install: .venv/installed

tools: .venv/tools-installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "visearch needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(INSTALL) '.[3d]' || { echo "README.md lists the machines and Python versions that visearch installs on."; exit 1; }
	$(BIN)/python -m compileall -q frontend geo search visearch visearch_site
	touch $@

.venv/tools-installed: .venv/installed
	$(INSTALL) '.[dev]'
	touch $@

run: install
	$(BIN)/visearch serve $(ARGS)

test: tools browser
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: tools
	@command -v chromium chromium-browser google-chrome >/dev/null || $(BIN)/playwright install chromium \
		|| echo "Chromium could not be installed, so the browser tests will be skipped."

platforms: tools
	$(BIN)/python .ci/platforms.py

# Keeps the versions already chosen. `make pins ARGS=--upgrade` takes the newest.
pins: tools
	sed 's/<=/==/' requirements.txt > .venv/pins.txt
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --extra 3d --universal --python-version 3.11 \
		--no-annotate --no-header --output-file .venv/pins.txt $(ARGS)
	{ echo '# Written by `make pins`.'; echo '--only-binary :all:'; sed -E 's/^($(CAPPED))==/\1<=/' .venv/pins.txt; } > requirements.txt
