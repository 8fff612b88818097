PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
TOOLS := terraform opentofu terraform-provider-aws terraform-provider-google \
	kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd kubernetes-helm

export PATH := $(CURDIR)/$(BIN):$(PATH)
export AWS_EC2_METADATA_DISABLED := true
export NO_GCE_CHECK := true
export CHECKPOINT_DISABLE := 1

.PHONY: test test-slow sweep demo lint golden tools

test: $(INSTALLED)
	$(BIN)/pytest -n 2 -m 'not slow and not sweep'

test-slow: $(INSTALLED)
	$(BIN)/pytest -n 2 -m 'slow and not sweep'

sweep: $(INSTALLED)
	$(BIN)/pytest -m sweep --capture=no --tb=short tests/integration/test_crash.py

demo: $(INSTALLED)
	$(BIN)/boatyard sandbox run -- sh examples/demo.sh

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: $(INSTALLED)
	UPDATE_GOLDEN=1 $(BIN)/pytest tests/integration/test_golden.py

tools: .tools/bin/kubeadm

.tools/bin/kubeadm:
	@conda=$$(command -v micromamba || command -v mamba || command -v conda) || { \
		echo "make tools needs micromamba, mamba or conda on PATH. Install one and run it again." >&2; \
		exit 1; }; \
	"$$conda" create --yes --quiet --prefix "$(CURDIR)/.tools" --override-channels --channel conda-forge $(TOOLS)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "boatyard needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12" >&2; \
		exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
