# Every path here is relative, so the project may lie in a folder with spaces in its name.
PYTHON ?= python3
PIP := .venv/bin/python -m pip install --constraint constraints.txt
ACTIVE := PATH="$$PWD/.venv/bin:$$PATH"
CPU_TORCH ?= https://download.pytorch.org/whl/cpu

.PHONY: install repro lab test test-quick test-llm test-lowest studies bench bench-release bench-joey bench-scale bench-cleaning bench-verdicts bench-metrics bench-protection bench-tune bench-serve

install: .venv/installed data/own

repro: install .git
	$(ACTIVE) dvc repro

# Opens the lab's notebook, in a folder of its own.
lab: .venv/installed-lab
	$(ACTIVE) nmt lab

test: .venv/installed-dev .git
	.venv/bin/python -m ruff check .
	.venv/bin/python -m ruff format --check .
	.venv/bin/python -m mypy
	.venv/bin/python .venv/bin/lint-imports --no-cache
	$(ACTIVE) python -m tests.browser
	$(ACTIVE) python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# The unit tests alone, which train no experiment.
test-quick: .venv/installed-dev
	$(ACTIVE) python -m pytest tests/unit --numprocesses auto --maxprocesses 4 --dist loadfile

# A language model behind a real server. It translates badly, so this proves the protocol only.
test-llm: .venv/installed-dev
	$(PIP) --quiet 'transformers[serving]'
	NMT_REAL_SERVER=1 .venv/bin/python -m pytest tests/unit/backends/test_endpoint_replies.py -k real_server -s

# The same tests, with each dependency at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) tests/lowest.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/constraints.txt --editable '.[dev]'
	.venv-lowest/bin/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

studies: install .git
	$(ACTIVE) nmt studies

bench: bench-joey repro
	$(ACTIVE) python -m bench.engine models/transformer data/clean/val.en data/clean/val.de
	$(ACTIVE) python -m bench.hub data/clean/val.en data/clean/val.de
	$(ACTIVE) python -m bench.busy

bench-release: .venv/installed-dev
	$(ACTIVE) python -m bench.release

bench-joey: .venv/installed-dev
	$(ACTIVE) python -m bench.joey
	$(ACTIVE) python -m bench.ours
	$(ACTIVE) python -m bench.summary

bench-verdicts: .venv/installed
	$(ACTIVE) python -m bench.verdicts

# make bench-tune CORPORA=FOLDER adds the two pronunciation corpora; bench/README.md says what the folder holds.
bench-tune: .venv/installed
	$(ACTIVE) python -m bench.tune $(CORPORA)

bench-protection: .venv/installed
	$(ACTIVE) python -m bench.protection

bench-serve: .venv/installed-dev repro
	$(ACTIVE) python -m bench.serve models/transformer data/clean/val.en

bench-scale: .venv/installed
	$(ACTIVE) python -m bench.scale

# make bench-cleaning LABELLED=FILE.tsv; bench/cleaning.py says what the file holds.
bench-cleaning: .venv/installed
	$(ACTIVE) python -m bench.cleaning labelled "$(LABELLED)"
	$(ACTIVE) python -m bench.cleaning good
	$(ACTIVE) python -m bench.cleaning misaligned
	$(ACTIVE) python -m bench.cleaning noise

# make bench-metrics MQM=FILE.tsv; bench/metrics.py says what the file holds.
bench-metrics: .venv/installed-dev
	$(ACTIVE) python -m bench.metrics "$(MQM)"

# For your corpus. Git keeps nothing of it, so a clone lacks it.
data/own:
	mkdir -p $@

# DVC needs a repository, and `dvc exp` a first commit. A source archive has neither.
.git: | .venv/installed
	.venv/bin/python -m nmt.pipeline.folders.repository

# On Linux, PyPI's torch brings gigabytes of CUDA. With no GPU, try PyTorch's CPU build first.
.venv/installed: pyproject.toml constraints.txt
	test -x .venv/bin/pip || { $(PYTHON) -m nmt.console.platforms && $(PYTHON) -m venv .venv; }
	@.venv/bin/python -m nmt.console.platforms || { echo "First delete .venv, which was made with that Python."; exit 1; }
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(PIP) --quiet --no-deps --retries 0 --timeout 10 --index-url $(CPU_TORCH) torch \
		|| echo "PyTorch's CPU index is out of reach; taking torch from your usual index."; \
	fi
	$(PIP) --quiet --editable .
	touch $@

.venv/installed-lab: .venv/installed
	$(PIP) --quiet --editable '.[lab]'
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --quiet --editable '.[dev]'
	touch $@
