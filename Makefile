TOOLS := $(or $(DAPDBG_CACHE),$(HOME)/.cache/dapdbg)/tools/bin

.PHONY: bench build demo format lint sanitize setup soak test wheel test-package test-editors vsix

build: setup
	scripts/build

setup:
	scripts/setup

demo:
	scripts/demo

test: build
	build/dev/tests/unit_tests
	$(TOOLS)/pytest --quiet --numprocesses 3 --dist worksteal -m "not package"

sanitize: setup
	scripts/sanitize asan
	scripts/sanitize tsan

soak: build
	DAPDBG_SOAK_OPERATIONS=100000 $(TOOLS)/pytest --quiet -rP tests/e2e/test_soak.py

test-package: build
	$(TOOLS)/pytest --quiet -m package

test-editors: build
	scripts/test-editors

vsix:
	scripts/build-vsix

lint: build
	scripts/lint

bench:
	scripts/bench

format:
	scripts/lint --fix

wheel:
	scripts/setup demo
	$(TOOLS)/uv build --wheel
