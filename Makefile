PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

export PATH := $(CURDIR)/$(BIN):$(PATH):/usr/sbin:$(CURDIR)/.tools/bin
export AWS_EC2_METADATA_DISABLED := true
export NO_GCE_CHECK := true
export CHECKPOINT_DISABLE := 1

.PHONY: test test-slow sweep rotation permissions cases equivalence boot demo lint golden tools idle bench bench-watch docs wheel-check

# Three processes keep two cores busy, since each also waits for its sandbox.
test: $(INSTALLED)
	$(BIN)/pytest -n 3 -m 'not slow and not sweep'

test-slow: $(INSTALLED)
	$(BIN)/pytest -n 2 -m 'slow and not sweep'

idle: $(INSTALLED)
	$(BIN)/pytest -m sweep --tb=short tests/integration/test_idle_passes.py

sweep: $(INSTALLED)
	$(BIN)/pytest -m sweep --capture=no --tb=short tests/integration/test_crash.py

rotation: $(INSTALLED)
	$(BIN)/pytest -m sweep --tb=short tests/integration/test_boot_rotation.py

permissions: $(INSTALLED)
	$(BIN)/pytest -n 2 -m 'slow or sweep' --tb=short tests/integration/test_aws_operator_access.py

equivalence: $(INSTALLED)
	$(BIN)/pytest -m sweep --tb=short tests/integration/test_equivalence.py

cases: $(INSTALLED)
	$(BIN)/pytest -n 2 -m 'slow or sweep' --tb=short tests/integration/test_conformance_cases.py

CLOUDS ?= aws gce
boot: $(INSTALLED)
	for cloud in $(CLOUDS); do \
		$(BIN)/boatyard sandbox run --machines -- $(BIN)/pytest -m sweep --exitfirst --verbose \
			--durations=0 --tb=short tests/machines -k "[$$cloud]" || exit; \
	done

bench: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python -m benchmarks.bench $(BENCH)

bench-watch: $(INSTALLED)
	$(BIN)/boatyard sandbox run -- $(BIN)/python benchmarks/watch.py

docs: $(INSTALLED)
	$(BIN)/mkdocs build --strict --site-dir build/manual

demo: $(INSTALLED)
	$(BIN)/boatyard sandbox run -- sh examples/demo.sh

wheel-check: $(INSTALLED)
	PYTHON=$(BIN)/python .ci/wheel-check

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: $(INSTALLED)
	UPDATE_GOLDEN=1 $(BIN)/pytest tests/integration/test_golden.py tests/unit/test_compatibility.py \
		tests/unit/test_controller.py tests/integration/test_golden_review.py \
		tests/integration/test_golden_explain.py tests/unit/test_commands_page.py \
		tests/unit/test_python_api_page.py tests/unit/test_codes.py

tools:
	PYTHON=$(PYTHON) .ci/tools

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "boatyard needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12" >&2; \
		exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@# Where Python may not write bytecode, each command that a test runs would compile it all.
	$(BIN)/python -m compileall -q boatyard
	touch $@
