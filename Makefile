PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
# uv does not read pip's configuration, so the index that pip uses is passed on to it.
PIP_INDEX = $(or $(PIP_INDEX_URL),$(shell .uv/bin/pip config get global.index-url 2>/dev/null))
UV_PIP = $(if $(UV_DEFAULT_INDEX),,$(if $(PIP_INDEX),UV_DEFAULT_INDEX='$(PIP_INDEX)')) $(UV) pip
UV_OPTIONS := --quiet --system-certs --excludes excludes.txt

.PHONY: demo test lint types style browser lock

demo: .venv/installed
	$(BIN)/sectorwise demo $(ARGS)

# Files run in order of their paths, which starts the demo's, the longest, first.
test: .venv/installed
	$(MAKE) --jobs 2 lint browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: types style

types: .venv/installed
	$(BIN)/mypy

style: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint dbt_project/models

# The app's tests drive the system's Chromium, or else one that Playwright installs.
browser: .venv/installed
	@command -v chromium chromium-browser google-chrome >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null \
			&& apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

# Pins the latest release of every dependency. Unlike uv.lock, the file names no index.
lock: | $(UV)
	@$(UV_PIP) compile $(UV_OPTIONS) pyproject.toml --all-extras --universal --upgrade \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt

.venv/installed: .python-version pyproject.toml constraints.txt excludes.txt | $(UV)
	$(UV) venv --quiet --system-certs --clear .venv
	@echo "Installing the locked dependencies into .venv."
	@$(UV_PIP) install $(UV_OPTIONS) --python .venv --only-binary :all: --compile-bytecode \
		--constraints constraints.txt --editable ".[dev]"
	touch $@

# From outside the checkout, where pyenv would demand the version in .python-version.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet --only-binary :all: uv
