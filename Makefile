PYTHON ?= python3
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml package.xml CMakeLists.txt $(wildcard cmake/* config/* launch/*.py msg/* srv/* urdf/*)

unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE
ifeq ($(shell uname -sm),Linux x86_64)
# ROS 2 comes from wheels, which a sourced installation would shadow.
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH ROS_DISTRO RMW_IMPLEMENTATION
else ifdef ROS_DISTRO
# There are no wheels for this processor, so build against the sourced installation.
VENV_FLAGS := --system-site-packages
BUILD_TOOLS := scikit-build-core
PIP_FLAGS := --no-build-isolation
endif

.PHONY: setup demo test test-live test-rest
setup: .venv/test-tools

demo: .venv/installed
	$(BIN)/retina demo $(ARGS)

test: .venv/test-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(MAKE) --no-print-directory --jobs 2 --keep-going --output-sync test-live test-rest

# Tests in real time mostly wait, so the rest run beside them, and give way.
test-live:
	$(BIN)/pytest -m live

test-rest:
	nice -n 19 $(BIN)/pytest -m 'not live'

define install
$(PYTHON) -m venv $(VENV_FLAGS) .venv
$(BIN)/pip install --quiet --upgrade pip $(BUILD_TOOLS)
$(BIN)/pip install $(PIP_FLAGS) --editable '$(1)'
touch .venv/installed
endef

.venv/installed: $(BUILD_INPUTS)
	$(call install,.)

# Apart from the rest, because the demo must not pull in NVIDIA's compiler.
.venv/test-tools: $(BUILD_INPUTS) test/oracles.txt
	$(call install,.[test])
	$(BIN)/pip install --quiet --no-deps --requirement test/oracles.txt
	touch $@
