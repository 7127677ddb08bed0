PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PROTOC := $(BIN)/python -m grpc_tools.protoc -Iproto
CLUSTER := $(addprefix .servers/,kafka triton postgresql seaweedfs)
SERVERS := $(CLUSTER) $(addprefix .servers/,mediamtx mosquitto grpcurl)

.PHONY: run install test test-training test-system cluster soak lint bench bench-cluster proto constraints clean

# Unexpanded and through the environment, so that a name or a password may hold any character.
run: export PITWATCH_SOURCE := $(value SOURCE)
unexport SOURCE
MAKEOVERRIDES :=
run: install
	@exec $(BIN)/pitwatch run $${PITWATCH_SOURCE:+"$$PITWATCH_SOURCE"} $(OPTIONS)

install: .venv/runtime

test: .venv/test
	$(BIN)/pytest

test-training: .venv/test .venv/train
	$(BIN)/pytest tests/training

test-system: .venv/test .venv/dev .venv/cluster $(SERVERS)
	$(BIN)/pytest tests/system

cluster: .venv/test .venv/cluster $(CLUSTER)
	@PYTHONPATH=tests exec $(BIN)/python -m support.stack

soak: .venv/test .venv/dev .venv/cluster .servers/mediamtx $(CLUSTER)
	$(BIN)/pytest -s tests/soak

lint: .venv/test .venv/dev .venv/cluster .venv/train
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto

bench: .venv/train .venv/peer
	PYTHONPATH=.venv/peer $(BIN)/python benchmarks/cameras_per_core.py $(OPTIONS)
	PYTHONPATH=.venv/peer $(BIN)/python benchmarks/frame_budget.py

bench-cluster: .venv/test .venv/cluster $(CLUSTER)
	PYTHONPATH=tests $(BIN)/python benchmarks/cluster.py $(OPTIONS)

proto: .venv/dev
	$(PROTOC) --python_out=services --pyi_out=services proto/pitwatch/v1/*.proto
	$(PROTOC) --grpc_python_out=services proto/pitwatch/v1/gateway.proto

constraints: .venv/dev
	$(BIN)/uv pip compile --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

clean:
	rm -rf .venv .servers

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed")'
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --no-compile --editable .
	@touch $@

.venv/test .venv/train .venv/dev .venv/cluster: .venv/%: .venv/runtime
	$(PIP) --no-compile --editable '.[$*]'
	@touch $@

# Ultralytics is AGPL, so it stays in a folder of its own that only the benchmarks see.
.venv/peer: benchmarks/requirements.txt | $(BIN)/python
	rm -rf $@
	$(PIP) --no-deps --target $@ --requirement $<

.servers/%: | $(BIN)/python
	tests/system/install-server $* $@

-include helm/helm.mk
