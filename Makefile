TOOLS := $(or $(DAPDBG_CACHE),$(HOME)/.cache/dapdbg)/tools/bin

.PHONY: bench bench-advice build demo dist format lint release sanitize setup soak test \
        test-aarch64 test-dist test-editors test-old-libraries test-package test-profiles \
        test-recordings test-renaming test-replays test-suites vsix wheel

build: setup
	scripts/build

release: setup
	scripts/build release dapdbg-adapter runtime_311 runtime_312

setup:
	scripts/setup

demo:
	scripts/demo

test: build
	build/dev/tests/unit_tests
	$(TOOLS)/pytest --quiet --numprocesses 3 --dist worksteal \
	  -m "not (package or old_libraries or renaming or replays)"

sanitize: setup
	scripts/sanitize asan
	scripts/sanitize tsan

soak: build
	DAPDBG_SOAK_OPERATIONS=100000 $(TOOLS)/pytest --quiet -rP tests/e2e/test_soak.py

dist:
	scripts/build-dist

# One wheel, with a runtime for each kind of hook.
test-package: setup
	rm -rf build/dist
	DAPDBG_DIST=build/dist scripts/build-wheel $$(uname -m) 3.11 3.12
	DAPDBG_DIST=build/dist $(TOOLS)/pytest --quiet -rP tests/e2e/test_package.py

test-dist: setup dist
	$(TOOLS)/pytest --quiet -rP tests/e2e/test_package.py
	scripts/test-wheel oldest
	scripts/test-wheel aarch64

test-aarch64:
	scripts/build-wheel aarch64
	scripts/test-wheel aarch64

test-old-libraries: build
	scripts/test-old-libraries

# Optimized, since the sampler looks less often where a look costs more.
test-profiles: release
	DAPDBG_BUILD=build/release $(TOOLS)/pytest --quiet -rP tests/profiles

test-renaming: build
	$(TOOLS)/pytest --quiet --numprocesses 3 --dist worksteal -m renaming

test-replays: build
	$(TOOLS)/pytest --quiet --numprocesses 2 -m replays

test-recordings: build
	$(TOOLS)/pytest --quiet -rP tests/recordings

test-suites: build
	scripts/test-suites

test-editors: build
	scripts/test-editors

vsix:
	scripts/build-vsix

lint: build
	scripts/lint

bench:
	scripts/bench

bench-advice: release
	$(TOOLS)/python -m benchmarks.advice

format:
	scripts/lint --fix

wheel:
	scripts/setup demo
	$(TOOLS)/uv build --wheel
