# Tools and libraries for the tests are pinned and installed into .tools/ on first use.

PYTHON   ?= python3
FUZZTIME ?= 30s
TIMEOUT  ?= 30m
COMMIT   := HEAD

GOLANGCI_VERSION := v2.15.0
ICEBERG_VERSION  := 1.12.0
OLDER_NESSIE     := 0.107.9

GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
VENV     := .tools/venv
PY       := $(VENV)/bin/python
PYNESSIE := .tools/venv-nessie
KIT_JARS := .tools/jars/kit/.done .tools/jars/kit-newest/.done
NESSIE   := $(PYNESSIE)/.done $(patsubst %,.tools/jars/%/.done,nessie nessie-older nessie-spark nessie-suite)
PYGRAV   := .tools/venv-gravitino
CLUSTERS := ./test/cluster ./test/chaos
UPGRADES := ./test/upgrade
BROWSER  := ./test/browser
ICEBERGO := test/icebergo
PY_FILES  = $(shell find . -name '*.py' -not -path '*/.*')
PY_TYPED  = $(shell find . -name '*.py' -not -path '*/.*' -not -name 'test_*' -not -name conftest.py)

export AWS_EC2_METADATA_DISABLED := true
export PIP_DISABLE_PIP_VERSION_CHECK := 1

# $(call need,COMMAND,WHAT) stops, naming WHAT, unless COMMAND succeeds.
need = @$(1) >/dev/null 2>&1 || { echo "Missing: $(2). Install it and run make again." >&2; exit 1; }

# $(call fetch_jars,FLAGS) fills the target's directory with the dependencies of the rule's pom.xml.
define fetch_jars
rm -rf $(@D)
mvn --batch-mode --quiet --file $< $(1) -DoutputDirectory='$(CURDIR)/$(@D)' \
	org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
@touch $@
endef

# $(call make_venv,FLAGS) makes the target's directory a venv that holds the rule's requirements.txt.
define make_venv
$(PYTHON) -m venv --clear $(@D)
$(@D)/bin/python -m pip install --quiet --no-compile $(1) --requirement $<
@touch $@
endef

.DEFAULT_GOAL := help
.PHONY: help build test test-full lint lint-go lint-python verify test-go test-cluster test-upgrade test-differential \
	test-icebergo test-clients test-kit test-kit-cluster test-nessie test-gravitino test-browser test-dist test-engines \
	dist soak fuzz bench peers pin golden docs postgres minio oidc tools clean \
	need-go need-cc need-python need-java need-curl need-node need-chromium

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' Makefile

build: need-go ## Build bin/tarn, without cgo
	CGO_ENABLED=0 go build -o bin/tarn ./cmd/tarn

dist: need-go ## Build archives, Debian packages and checksums in dist/ (VERSION=v1.2.3, PLATFORMS=linux/arm64)
	sh packaging/dist.sh dist $(PLATFORMS)

test: need-go need-cc need-python need-java need-curl need-node need-chromium \
	lint verify test-go test-cluster test-upgrade test-browser test-differential test-clients test-kit test-kit-cluster test-nessie \
	test-gravitino test-icebergo
test: ## Install the tools, then run lint, verify and the test- targets below, up to test-gravitino

test-full: ## Run all of that with the long rounds, on each of PostgreSQL 15 to 18, and test-dist
	TARN_TEST_POSTGRES=all $(MAKE) test test-dist

lint: lint-go lint-python ## Run both linters

lint-go: $(GOLANGCI) ## Check Go with golangci-lint
	$(GOLANGCI) run ./...
	cd $(ICEBERGO) && CGO_ENABLED=0 '$(CURDIR)/$(GOLANGCI)' run ./...

lint-python: $(VENV)/.done ## Check Python with ruff and mypy
	$(PY) -m ruff check $(PY_FILES)
	$(PY) -m ruff format --check $(PY_FILES)
	$(PY) -m mypy $(PY_TYPED)

verify: need-go ## Check that go.mod is tidy and that everything builds without cgo
	go mod tidy -diff
	go -C $(ICEBERGO) mod tidy -diff
	CGO_ENABLED=0 go build ./...

# The race detector leaves out SQLite's own code, which it would make many times as slow. The linker may pick
# that code's copy of a generic such as sync.Map's, so its atomics must stay calls, which the detector sees.
test-go: need-go need-cc need-curl postgres minio oidc ## Run the Go tests, but for those of the next three targets, under the race detector
	CGO_ENABLED=1 go test -race -gcflags='modernc.org/...=-race=false -d=ssa/intrinsics/off' -timeout $(TIMEOUT) \
		$$(go list ./... | grep -v $(patsubst .%,-e '%$$',$(CLUSTERS) $(UPGRADES) $(BROWSER)))

# Each of these packages fills a small machine, so they take turns. What they test is
# the real binary, which the race detector would not see into.
test-cluster: need-go postgres ## Race, kill and freeze real nodes on one PostgreSQL
	go test -p 1 -timeout $(TIMEOUT) $(CLUSTERS)

test-upgrade: need-go postgres ## Run this tree with the older builds in test/upgrade/releases.txt
	go test -count=1 -timeout $(TIMEOUT) $(UPGRADES)

test-browser: need-go need-chromium ## Drive the web page in Chromium (ARGS=-screenshots=DIR saves each view)
	go test -count=1 -timeout $(TIMEOUT) $(BROWSER) -args $(ARGS)

test-differential: need-go need-java ## Compare the metadata engine with Iceberg's Java library
	go test -count=1 -tags differential ./test/differential/

test-icebergo: build ## Write and read rows with apache/iceberg-go, through the Go client's transport
	CGO_ENABLED=0 go -C $(ICEBERGO) test -count=1 .

test-clients: build postgres minio $(VENV)/.done .tools/jars/clients/.done ## Run PyIceberg, Spark and DuckDB (ARGS go to pytest)
	$(PY) -m pytest $(ARGS)

test-kit: build $(KIT_JARS) | need-python ## Run Iceberg's REST Compatibility Kit (URL= names a running server)
	PYTHONPATH=test $(PYTHON) -m kit.run $(if $(URL),--url '$(URL)')

test-kit-cluster: need-go postgres $(KIT_JARS) | need-python ## Run the kit through a round-robin proxy over two nodes
	PYTHON='$(PYTHON)' go test -count=1 -timeout $(TIMEOUT) -v -tags kit -run Kit ./test/cluster

test-nessie: build $(NESSIE) ## Run Nessie's clients, Spark extensions and own tests (ARGS go to pytest)
	$(PYNESSIE)/bin/python -m pytest test/nessie $(ARGS)

test-gravitino: build $(PYGRAV)/.done ## Run Gravitino's Python client and its file system (ARGS go to pytest)
	$(PYGRAV)/bin/python -m pytest test/gravitino $(ARGS)

test-dist: need-go postgres $(VENV)/.done ## Install Tarn outside the checkout in each way, and use it (ARGS go to pytest)
	$(PY) -m pytest test/dist $(ARGS)

test-engines: build $(VENV)/.done .tools/jars/engines/.done ## Run Trino and Flink, which CI does not (ARGS go to pytest)
	@sh test/engines/install.sh .tools
	$(PY) -m pytest test/engines $(ARGS)

soak: need-go postgres ## Check a million random operations, under faults, for linearizability
	go test -count=1 -timeout 0 -v ./test/chaos -run Linearizable -args -operations=1000000

fuzz: need-go ## Run each fuzz target for FUZZTIME
	@set -e; packages=$$(go list ./...); for package in $$packages; do \
		listed=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$listed" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

bench: need-go postgres minio peers $(VENV)/.done ## Run the benchmarks, and put their figures in docs/performance.md (ARGS go to ./bench)
	go run ./bench -write docs/performance.md $(ARGS)

peers: need-java ## Only install the catalogs that the benchmarks compare Tarn with
	@for peer in $(patsubst bench/peers/%/pom.xml,%,$(wildcard bench/peers/*/pom.xml)); do \
		$(MAKE) --no-print-directory .tools/jars/peer-$$peer/.done || echo "Going on without the peer $$peer." >&2; \
	done

pin: ## List COMMIT (HEAD) in test/upgrade/releases.txt, under the name RELEASE
	@sh test/upgrade/pin.sh '$(COMMIT)' '$(RELEASE)'

golden: need-go postgres ## Add new stored columns, functions and fields to test/stored/golden.txt
	go test -count=1 ./test/stored -run Golden -args -add

docs: need-go ## Rewrite docs/commands.md and docs/settings.md from the commands' help
	go test -count=1 ./test/manual -run Reference -args -update

postgres: ## Only install PostgreSQL and PgBouncer for the tests
	@sh test/pgtest/install.sh .tools

minio: ## Only install MinIO for the tests
	@sh test/s3test/install.sh .tools

oidc: .tools/oidc/.done ## Only install an OIDC issuer for the tests

tools: postgres minio oidc $(GOLANGCI) $(VENV)/.done .tools/jars/clients/.done $(KIT_JARS) $(NESSIE) $(PYGRAV)/.done ## Only install the tools

clean: ## Remove bin/, dist/ and .tools/
	rm -rf bin dist .tools

$(GOLANGCI): | need-go
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(VENV)/.done: test/clients/requirements.txt | need-python
	$(make_venv)

$(PYNESSIE)/.done: test/nessie/requirements.txt | need-python
	$(make_venv)

$(PYGRAV)/.done: test/gravitino/requirements.txt | need-python
	$(call make_venv,--no-deps)

.tools/oidc/.done: test/oidc/package.json | need-node
	mkdir -p $(@D) && cp $< $(@D)
	npm install --prefix $(@D) --loglevel error --ignore-scripts --no-package-lock --no-audit --no-fund --no-update-notifier
	@touch $@

.tools/jars/%/.done: test/%/pom.xml | need-java
	$(call fetch_jars)

.tools/jars/nessie-%/.done: test/nessie/%/pom.xml | need-java
	$(call fetch_jars)

.tools/jars/peer-%/.done: bench/peers/%/pom.xml | need-java
	$(call fetch_jars)

.tools/jars/kit-newest/.done: test/kit/pom.xml Makefile | need-java
	$(call fetch_jars,-Diceberg.version=$(ICEBERG_VERSION))

.tools/jars/nessie-older/.done: test/nessie/pom.xml Makefile | need-java
	$(call fetch_jars,-Dnessie.version=$(OLDER_NESSIE))

need-go:
	$(call need,go version,Go)

need-cc:
	$(call need,command -v $$(go env CC),a C compiler (for Go's race detector))

need-python:
	$(call need,$(PYTHON) -c 'import ensurepip; import sys; sys.exit(sys.version_info < (3, 11))',Python 3.11 or newer with venv (PYTHON= names it))

need-java:
	$(call need,javac --release 17 -version,a JDK 17 or newer)
	$(call need,mvn --version,Maven)

need-curl:
	$(call need,curl --version,curl)

need-node:
	$(call need,node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)',Node.js 20 or newer)
	$(call need,npm --version,npm)

need-chromium:
	$(call need,{ command -v chromium || command -v chromium-browser || command -v google-chrome; },Chromium or Chrome)
