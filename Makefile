# Each target installs what it needs: Python packages into .venv, and QGIS through scripts/qgis.
STYLE ?= storybook
PYTHON ?= python3
BIN := .venv/bin
# Many shells export the user's own address, which must not be published unasked.
EMAIL :=
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

ifdef PIP_FIND_LINKS
export UV_FIND_LINKS ?= $(PIP_FIND_LINKS)
endif

.PHONY: demo run zip programs test test-python test-suites test-system-qgis test-conda-qgis test-oldest test-windows test-cuda-sim test-slow lint bench pictures

demo: $(if $(filter storybook toytown comic anime poster sketch watercolour,$(STYLE)),.venv/ink,.venv/diffusion)
	$(BIN)/python scripts/demo.py "$(STYLE)"

run:
	scripts/qgis desktop

zip:
	$(PYTHON) scripts/build_zip.py --email "$(EMAIL)" --tracker "$(TRACKER)" \
		--repository "$(REPOSITORY)" --homepage "$(HOMEPAGE)"

test: export GEOTOON_TEST_SKIPS := $(CURDIR)/.venv/skipped.txt
test: .venv/dev
	@: >"$$GEOTOON_TEST_SKIPS"
	@$(MAKE) --no-print-directory test-suites; status=$$?; echo; echo "What did not run:"; \
		sort -u "$$GEOTOON_TEST_SKIPS"; \
		echo "The slow tier (make test-slow), Wine (make test-windows), and QGIS 4."; exit $$status

test-suites: test-python test-system-qgis test-conda-qgis test-oldest

programs:
	scripts/programs

test-python: .venv/dev programs
	$(BIN)/pytest -q --ignore tests/qgis --ignore tests/desktop

test-system-qgis test-conda-qgis: test-%-qgis: .venv/dev programs
	scripts/qgis $* -q tests/qgis tests/desktop

test-oldest:
	scripts/oldest -q tests/oldest

test-windows: .venv/bin/uv
	scripts/wine -q tests/windows

test-cuda-sim: .venv/dev
	$(BIN)/pytest -q -m cuda_sim -o faulthandler_timeout=0 tests/diffusion

test-slow: .venv/dev
	$(BIN)/pytest -q -m slow -o faulthandler_timeout=0 --ignore tests/qgis --ignore tests/desktop
	PATH="$$PATH:$(CURDIR)/$(BIN)" scripts/qgis system -q -m slow tests/qgis tests/desktop
	scripts/qgis conda -q -m slow tests/desktop/test_film.py

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/bandit --quiet --recursive . --exclude ./.venv,./build,./tests,./benchmarks,./scripts
	scripts/check_types "$(CURDIR)/$(BIN)/mypy"

bench: .venv/dev
	$(BIN)/python -m geotoon.benchmarks.diffusion
	$(BIN)/python -m geotoon.benchmarks.ink
	$(BIN)/python -m geotoon.benchmarks.illustrator
	$(BIN)/python -m geotoon.benchmarks.vector_maps
	$(BIN)/python -m geotoon.benchmarks.design
	$(BIN)/python -m geotoon.benchmarks.baked

pictures: .venv/ink
	$(BIN)/python scripts/pictures.py

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/ink: pyproject.toml | .venv/bin/uv
	$(INSTALL) --editable .
	touch $@

# The release of torch that the tests have run on.
.venv/diffusion: .venv/ink
	$(INSTALL) --editable ".[diffusion]" torch==2.13.0
	touch $@

.venv/dev: .venv/diffusion
	$(INSTALL) --editable ".[diffusion,cluster]" --group dev
	touch $@
