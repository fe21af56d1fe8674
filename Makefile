PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
BENCHMARKS ?= kinet prediction lstm conceptnet growth waiting
TRACKED := .dvc .dvcignore .gitignore dvc.yaml dvc.lock params.yaml inputs metrics pipeline stages

.PHONY: run test bench install

run: install
	@# DVC's experiments need a commit, which an unpacked archive lacks.
	@test -e .git || { git init -q && git add $(TRACKED) && \
		git -c user.name=emotrace -c user.email=emotrace@localhost commit -qm "Start from emotrace"; }
	$(BIN)/dvc repro

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

bench: install .venv/fastai
	@test -d models/kinet/meld -a -d models/lstm/meld || \
		{ echo 'error: run `emotrace preset laptop` and `dvc repro` first' >&2; exit 1; }
	for name in $(BENCHMARKS); do \
		PYTHONPATH=$$(test $$name != lstm || echo .venv/fastai) $(BIN)/python -m benchmarks.$$name || exit; \
	done

# Apart from the rest, because pyarrow starts more slowly where it finds pandas.
.venv/fastai: benchmarks/fastai-needs.txt | install
	rm -rf $@ $@.partial
	$(BIN)/python -m pip install -q --target $@.partial -c constraints.txt -r $<
	$(BIN)/python -m pip install -q --target $@.partial --no-deps fastai==2.9.4
	mv $@.partial $@

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[test]'
	touch $@
