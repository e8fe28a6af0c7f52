PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DEMO = build/demo

.PHONY: demo test lint man bench clean
.DELETE_ON_ERROR:

demo: $(VENV)/.installed
	mkdir -p $(DEMO)
	$(BIN)/callclass train examples/calls.tsv -o $(DEMO)/calls.model
	printf '%s\n' "my remote's not working" "uh there's no picture" "is this the pizza place" | \
		$(BIN)/callclass predict -m $(DEMO)/calls.model
	$(BIN)/callclass predict -m $(DEMO)/calls.model examples/test.tsv -o $(DEMO)/predictions.tsv
	$(BIN)/callclass evaluate $(DEMO)/predictions.tsv
	$(BIN)/callclass convert examples/whole-calls/january -o $(DEMO)/january.jsonl
	$(BIN)/callclass predict -m $(DEMO)/calls.model $(DEMO)/january.jsonl -o $(DEMO)/labelled.jsonl
	$(BIN)/callclass report $(DEMO)/labelled.jsonl --title "Why people called" -o $(DEMO)/why.html
	@echo "To see why people called, open $(abspath $(DEMO)/why.html)"

# The tests compile the modules that they use, once: few of those that pip would compile.
test: PIP_OPTIONS = --no-compile
test: $(VENV)/.installed-test
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

man: $(VENV)/.installed
	$(BIN)/python man/generate.py

bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/peers.py "$(or $(CALLCLASS_CORPORA),$(error set CALLCLASS_CORPORA))"

clean:
	rm -rf build dist *.egg-info .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# One for each extra.
$(VENV)/.installed-%: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --editable '.[$*]'
	touch $@
