PYTHON ?= python3
BIN := .venv/bin
# With TORCH=cpu, a new environment gets a build of torch that has no CUDA.
TORCH ?= default

.PHONY: train test lint docs notebooks bench test-libraries test-notebooks test-installation test-oldest

# Flags go in ARGS, as in: make train ARGS="--players 3 --minutes 2"
train: .venv/base.done
	$(BIN)/ludix train symbolix $(ARGS)

test: .venv/dev.done
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/docs.done
	$(BIN)/sphinx-build --fresh-env --fail-on-warning --quiet docs docs/_build/html

# Jupyter serves the whole clone, so that the notebooks' links to the docs open.
LAB_FLAGS := --ServerApp.root_dir=. --FileContentsManager.preferred_dir=notebooks
notebooks: .venv/notebooks.done
	$(BIN)/jupyter lab $(LAB_FLAGS) $(ARGS)

bench: .venv-bench/done
	.venv-bench/bin/python benchmarks/speed.py $(ARGS)

test-libraries: .venv-libraries/done
	.venv-libraries/bin/python -m pytest tests/libraries $(ARGS)

test-notebooks: .venv/marimo.done docs
	$(BIN)/pytest tests/notebooks $(ARGS)

test-installation: .venv/dev.done
	$(BIN)/pytest tests/installation $(ARGS)

test-oldest: .venv-oldest/done
	.venv-oldest/bin/python -m pytest tests/core tests/symbolix tests/hexrot/test_rules.py tests/learning/test_gymnasium.py $(ARGS)

torch_cpu = $(@D)/bin/pip install uv && $(@D)/bin/uv pip install --python $(@D) --torch-backend cpu $$(grep '^torch==' requirements/base.txt)
torch_default = @test "$$(uname)" != Linux || $(@D)/bin/pip show --quiet torch 2>/dev/null || \
	echo 'On Linux, torch comes with about 2.7 GB of CUDA. For a CPU build, press Ctrl-C and add TORCH=cpu to the command.'

.venv/%.done: requirements/%.txt requirements/base.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Ludix needs Python 3.11 or later: try make PYTHON=python3.11")'
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(or $(torch_$(TORCH)),$(error TORCH must be cpu or default, not $(TORCH)))
	$(@D)/bin/pip install --requirement $< --editable .
	touch $@

# Any other environment lies over .venv, and holds only the packages that differ from it.
site_of = $$($(1)/bin/python -c 'import site; print(site.getsitepackages()[0])')
.venv-%/done: requirements/%.txt .venv/dev.done
	$(BIN)/python -m venv --without-pip $(@D)
	echo "$(call site_of,.venv)" > "$(call site_of,$(@D))/underneath.pth"
	$(@D)/bin/python -m pip install --no-warn-conflicts --requirement $< --editable .
	touch $@
