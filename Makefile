# Needs only Python 3.11 to 3.14 and make. Everything is installed under .tools and .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --python $(PYTHON)

.PHONY: demo test lint install starter

demo: $(UV)
	$(RUN) --no-dev --extra demo saccade demo

test: $(UV)
	$(RUN) --all-extras pytest -n 2 --dist loadscope $(PYTEST)

lint: $(UV)
	$(RUN) --all-extras ruff check .
	$(RUN) --all-extras ruff format --check .
	$(RUN) --all-extras mypy
	$(RUN) --all-extras lint-imports

install: $(UV)
	$(UV) sync --python $(PYTHON) --all-extras

starter: $(UV)
	$(RUN) --all-extras scripts/build_starter.sh

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.14,<1"
