PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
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

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[test]'
	touch $@
