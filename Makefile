# Each target sets up what it needs, under .env/. `make` alone lists them.

define HELP
make demo        run Points to lines on two examples; the results go to build/demo/
make test        run the tests
make test-oldest run the core's tests on the oldest numpy and scipy; needs a conda tool
make lint        run ruff and mypy
make zip         build the plugin, dist/linewright.zip
make bench       time every algorithm beside its peer
make bench-NAME  run benchmarks/NAME.py
make generated   rebuild the algorithm reference and the example data
make clean       remove the environments and all that was built

ARGS="..."       options for pytest or a benchmark
EMAIL=... REPOSITORY=... TRACKER=... HOMEPAGE=...
                 for make zip: what the plugin site demands of its publisher
QGIS=installed   use the QGIS on this computer, even if there is a conda tool
PYTHON=...       the Python that belongs to that QGIS
endef

define NO_QGIS
Found no QGIS to use. Install one of these, then run make again:
  - micromamba, mamba or conda, from which make builds an environment of its own;
  - QGIS 3.22 or later with its Python bindings and venv, for example with
    sudo apt install qgis python3-qgis python3-scipy python3-venv
If QGIS is installed already, name its Python: make QGIS=installed PYTHON=/path/to/python3
endef

# A conda tool is often a shell function, which make cannot see. It then exports the program's path.
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
QGIS ?= $(if $(CONDA),conda,installed)
PYTHON ?= $(firstword $(foreach python,python3 /usr/bin/python3,\
	$(shell $(python) -c 'import qgis.core' 2>/dev/null && echo $(python))))

ifeq ($(QGIS),conda)
ENV := .env/conda
ACTIVATE := "$(CONDA)" run $(if $(filter %/conda conda,$(CONDA)),--no-capture-output) -p "$(CURDIR)/$(ENV)"
else ifeq ($(QGIS),installed)
ENV := .env/installed
ACTIVATE := PATH="$(CURDIR)/$(ENV)/bin:$$PATH"
else
$(error QGIS must be conda or installed, not $(QGIS))
endif

# The root is the package, so a link gives it its name. PROJ_NETWORK comes last because activation turns it on.
PACKAGES := $(CURDIR)/.env/packages
RUN := PYTHONPATH="$(PACKAGES):$(CURDIR)/tests:$(CURDIR)/tools$${PYTHONPATH:+:$$PYTHONPATH}" \
	$(ACTIVATE) env PROJ_NETWORK=OFF QT_QPA_PLATFORM=offscreen
READY := $(ENV)/ready .env/packages/linewright

.PHONY: help demo test test-oldest lint zip bench generated clean

help:
	@: $(info $(HELP))

demo: $(READY)
	@$(RUN) python tools/demo.py build/demo

test: $(READY)
	@$(RUN) python -m pytest $(ARGS)

test-oldest: .env/oldest/ready
	@.env/oldest/bin/python -m pytest tests/core $(ARGS)

lint: $(READY)
	@$(RUN) python -m ruff check .
	@$(RUN) python -m ruff format --check .
	@cd .env/packages && $(RUN) python -m mypy --config-file linewright/pyproject.toml \
		-p linewright.core -p linewright.gis -p linewright.algorithms -p linewright.plugin

EMAIL :=# only from the command line: a shell often exports one for git
zip:
	@python3 tools/plugin_zip.py dist/linewright.zip \
		"email=$(EMAIL)" "repository=$(REPOSITORY)" "tracker=$(TRACKER)" "homepage=$(HOMEPAGE)"

bench: bench-speed

bench-%: benchmarks/%.py $(READY) $(ENV)/peers
	@$(RUN) python $< $(ARGS)

generated: $(READY)
	@$(RUN) python tools/example_data.py
	@$(RUN) python tools/reference.py

clean:
	rm -rf .env .qgis-settings build dist

.env/conda/ready: environment.yml
	$(if $(CONDA),,$(error $(NO_QGIS)))
	rm -rf .env/conda
	CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create -q -p "$(CURDIR)/.env/conda" -f $<
	touch $@

.env/oldest/ready:
	rm -rf .env/oldest
	"$(CONDA)" create -q -y -p "$(CURDIR)/.env/oldest" --override-channels -c conda-forge \
		python=3.9 numpy=1.20.1 scipy=1.5 pytest
	touch $@

.env/installed/ready: tools/requirements.txt
	$(if $(PYTHON),,$(error $(NO_QGIS)))
	"$(PYTHON)" -c 'import qgis.core'
	"$(PYTHON)" -m venv --clear --system-site-packages .env/installed
	.env/installed/bin/python -m pip install -q -r $<
	touch $@

# The installed numpy stays: GDAL was compiled against it.
$(ENV)/peers: benchmarks/requirements.txt $(ENV)/ready
	$(RUN) python -c 'import numpy; print(f"numpy=={numpy.__version__}")' > $@.txt
	$(RUN) python -m pip install -q -r $< -c $@.txt
	touch $@

.env/packages/linewright:
	mkdir -p $(@D)
	ln -sfn ../.. $@
