# Needs only Python, pip and make. Every target sets up .venv first.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
TOOLS := .venv/.tools-installed
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
OPEN_CHOICES := --over start=2013-08-01,2013-09-07 --over sample_size.cap=1000,100000 --over as_of=2015-10-18,2015-10-24
TIGHTNESS_PRIOR := tightness <- exp(logTightness); logTightness ~ dunif(log(1e3), log(1e7))

.PHONY: install reproduce test test-slow lint reports baselines pins

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12) and "Needs Python 3.12 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

$(TOOLS): $(READY)
	$(PIP) --editable '.[dev,dask]'
	touch $@

reproduce: $(READY)
	$(BIN)/harness reproduce --out out/reproduce

test: $(TOOLS)
	$(BIN)/pytest --numprocesses auto --dist loadfile

# The full replays, and the long statistical runs.
test-slow: $(TOOLS)
	$(BIN)/pytest -m slow

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reports: $(READY)
	$(BIN)/harness reproduce --markdown --out reports/reproduction
	$(BIN)/harness compare anchored refactored corrected --markdown --out reports/refactor
	$(BIN)/harness sweep zero-sum $(OPEN_CHOICES) --markdown --out reports/sensitivity-zero-sum
	$(BIN)/harness sweep anchored $(OPEN_CHOICES) --markdown --out reports/sensitivity-anchored
	$(BIN)/harness compare zero-sum anchored refactored corrected --set as_of=2016-07-02 --set score=true \
		--markdown --out reports/backtest-2016
	mkdir -p out
	sed 's/ tightness <- 50000.*/ $(TIGHTNESS_PRIOR)/' jags/zero_sum.bug > out/tightness-prior.bug
	$(BIN)/harness run zero-sum --model out/tightness-prior.bug --monitor tightness,walk,houseEffect,CoalitionTPP \
		--set 'title=Zero-sum, with a prior on tightness' --markdown --out reports/tightness

baselines: $(READY)
	for study in $(basename $(notdir $(wildcard data/*.toml))); do \
		$(BIN)/harness check $$study --accept --baseline data/$$study.baseline.json --set ess=4000 || exit; \
	done

pins: $(TOOLS)
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
