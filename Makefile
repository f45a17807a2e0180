LINTER_VERSION := v2.12.2
LINTER := bin/golangci-lint-$(LINTER_VERSION)
ACTIONLINT := bin/actionlint/bin/actionlint
CONDA_CREATE := micromamba create --yes --quiet --override-channels --channel=conda-forge
RELEASE := bin/dbc2632
OUT ?= out
SHARDS ?= 3
BACKENDS ?= $(or $(BACKEND),embedded)
IMAGE ?= localhost/kuberepro:latest
ENGINE = $(or $(KIND_EXPERIMENTAL_PROVIDER),$(shell docker ps >/dev/null 2>&1 && echo docker || echo podman))

export CGO_ENABLED := 0
# Without debugging information Go compiles faster, and shares packages with the programs that kuberepro compiles.
quick := -trimpath -gcflags=all=-dwarf=false
export GOFLAGS := $(filter-out $(quick),$(shell go env GOFLAGS)) $(quick)

# A word of VERSION is AXIS=VERSIONS, a Kubernetes version, or a profile.
quote = '$(subst ','\'',$(1))'
version_starts := $(foreach digit,0 1 2 3 4 5 6 7 8 9,$(digit)% v$(digit)%)
version_flag = $(if $(findstring =,$(1)),--with=$(1),$(if $(filter $(version_starts),$(1)),--with=kubernetes=$(1),--profile=$(1)))
comma := ,
selection = $(foreach name,$(subst $(comma), ,$(SCENARIO)),$(call quote,$(name))) \
	$(foreach word,$(VERSION),$(call quote,$(call version_flag,$(word)))) \
	$(if $(BACKEND),$(call quote,--backend=$(BACKEND)))

# After setup-kind has configured Podman, kind runs with no route out, on programs that were pulled first.
# Docker's daemon opens its ports outside such a namespace, where they cannot be reached.
ISOLATE ?= $(if $(filter kind,$(BACKEND)),$(if $(filter podman,$(ENGINE)),$(wildcard /etc/containers/containers.conf.d/kuberepro.conf)))

.PHONY: help build generate e2e setup-kind test test-short test-race test-kind suite conform lint lint-workflows bench bench-scale fuzz dist \
	nightly nightly-plan nightly-shard nightly-merge image check-addresses compat parity features operators mutants mutants-record

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "make %-14s %s\n", $$1, $$2}' Makefile

build: ## Write bin/kuberepro
	GOGC=$${GOGC:-300} go build -ldflags "-w -X github.com/kuberepro/kuberepro/internal/sys/stamp.linked=$$(hack/version)" -o bin/kuberepro ./cmd/kuberepro

generate: ## Write the references, the schema and the skill from the code
	go test -vet=off ./cmd/kuberepro ./internal/model/scenario ./internal/model/condition -run 'TestThe.*Reference' -update
	go test -vet=off ./skills -run Current -update

e2e: build ## Run the matrix: [VERSION=...] [SCENARIO=...] [BACKEND=...] [OUT=...] [ARGS=...]
	$(if $(ISOLATE),bin/kuberepro artifacts pull $(strip $(selection)) || [ $$? = 3 ])
	$(strip $(if $(ISOLATE),hack/isolated) bin/kuberepro run $(selection) --out=$(call quote,$(OUT)) $(ARGS))

conform: build ## Ask whether a stack meets the requirements: [VERSION=...] [ARGS=...]
	bin/kuberepro conform $(strip $(selection)) --out=$(call quote,$(OUT)) $(ARGS)

nightly nightly-plan nightly-shard nightly-merge: export NIGHT = $(OUT)/nightly

nightly: nightly-plan ## Plan, run every shard in turn, and merge: [SHARDS=3] [BACKENDS=...] [VERSION=...] [SCENARIO=...]
	for backend in $(BACKENDS); do for i in $$(seq $(SHARDS)); do hack/nightly shard $$backend $$i/$(SHARDS) || [ $$? != 130 ] || exit; done; done
	hack/nightly merge

nightly-plan: build
	hack/nightly plan $(SHARDS) $(call quote,$(BACKENDS)) --profile=nightly --pairwise $(strip $(selection)) $(ARGS)

nightly-shard: build
	hack/nightly shard $(call quote,$(BACKEND)) $(call quote,$(SHARD))

nightly-merge: build
	hack/nightly merge

image: build ## Build the image of the Indexed Job, on Linux: [VERSION=...] [SCENARIO=...] [IMAGE=...] [BASE=...]
	mkdir -p bin/image && cp bin/kuberepro hack/kuberepro-shard bin/image/
	bin/kuberepro artifacts export $(strip $(selection)) --output=bin/image/artifacts.zip $(ARGS)
	$(ENGINE) build --network=none --file=Containerfile $(if $(BASE),--build-arg=BASE=$(BASE)) --tag=$(IMAGE) bin/image

check-addresses: ## Ask every built-in download address whether it still answers
	go run ./hack/addresscheck

setup-kind: ## Install and configure Podman where no container engine works
	hack/setup-kind

# lint runs go vet, and go test would analyse every dependency a second time. The slowest package goes first.
test: ## Run the tests, some of them on real clusters
	go test -vet=off -p 2 -timeout 45m ./suites/faults ./...

test-short: ## Run the tests that need no cluster and no network
	go test -vet=off -short ./...

# The mutation suite is left out, since it takes minutes under the detector.
# RACE=concurrent keeps the packages whose own code or tests start a goroutine or use a lock.
concurrent_code := ^[[:space:]]*go |[.]Go[(]|AfterFunc|[.]Parallel[(]|(sync|atomic)[.]
race_pattern = $(if $(filter concurrent,$(RACE)),$(concurrent_code),^package )
test-race: ## Run the engine's tests that need no cluster under the race detector; needs a C compiler: [RACE=concurrent]
	CGO_ENABLED=1 go test -vet=off -race -short $$(grep -rlE --include='*.go' --exclude-dir=testkit --exclude-dir=testdata \
		'$(race_pattern)' ./internal ./clusters ./reports | sed 's,/[^/]*$$,,' | sort -u)

compat: ## Hold the API, commands and formats to those of each release
	go test -vet=off -count 1 -run ^TestReleased ./cmd/kuberepro ./harness ./internal/action/probe ./internal/publish/planfile ./suites/compat

test-kind: override BACKEND = kind
test-kind: ## Run one scenario on kind, a sample of the parity suite, and the tests that need kind
	$(MAKE) e2e BACKEND=kind VERSION=packages SCENARIO=redis-loadbalancer-stall ARGS=--variant=fix-reverted OUT=$(call quote,$(OUT)/kind)
	! grep -rs --include='no-copy-*.log' . $(call quote,$(OUT)/kind)
	bin/kuberepro artifacts pull terraform-restart-policy --profile=packages
	go test -vet=off -count 1 $(if $(ISOLATE),-exec "$(CURDIR)/hack/isolated") ./suites/faults -run TestFaults -ginkgo.label-filter=kind \
		-engine "$(ENGINE)"
	go test -vet=off -count 1 $(if $(ISOLATE),-exec "$(CURDIR)/hack/isolated") ./clusters/kind -run 'ProxyImage|OneCopy' -engine "$(ENGINE)"
	$(MAKE) parity PARITY=sample
	bin/kuberepro artifacts pull ./suites/workloads/testdata/sub-path --profile=packages --backend=embedded
	go test -vet=off -count 1 $(if $(ISOLATE),-exec "$(CURDIR)/hack/isolated") ./suites/workloads -kuberepro="$(CURDIR)/bin/kuberepro" -engine "$(ENGINE)"
	$(if $(ISOLATE),hack/isolated) bin/kuberepro run ./suites/parity/testdata/pre-stop --profile=packages --out=$(call quote,$(OUT)/auto)

parity: override BACKEND = kind
parity: build ## Hold the simulated node to a real kubelet on kind: [PARITY=sample]
	bin/kuberepro artifacts pull ./suites/parity/testdata/pre-stop --profile=packages --backend=kind
	go test -vet=off -count 1 -timeout 30m -v $(if $(ISOLATE),-exec "$(CURDIR)/hack/isolated") ./suites/parity -run TestOnKind -kind=$(or $(PARITY),all)

features: $(if $(ISOLATE),build) ## Run the three bugs as e2e-framework features: [BACKEND=kind]
	$(if $(ISOLATE),bin/kuberepro artifacts pull ./suites/features/testdata/stack terraform-two-apply --profile=packages --backend=$(BACKEND))
	go test -vet=off -count 1 -timeout 45m -v $(if $(ISOLATE),-exec "$(CURDIR)/hack/isolated") ./suites/features -backend=$(or $(BACKEND),embedded)

operators: build ## Run third-party operators as pods, and the fixture operator from its checkout
	bin/kuberepro run jobset-same-name prometheus-transition-time --profile=corpus --out=$(call quote,$(OUT)/operators)
	go test -vet=off -count 1 -timeout 30m ./cmd/kuberepro -run TestOnClusters/checkout

mutants: ## Run broken copies of the built-in scenarios on real clusters: [SCENARIO=...] [MUTANTS=4]
	go test -vet=off -count 1 -timeout 3h -parallel 1 -v ./internal/run -run ^TestNoMutant -mutants-of=$(call quote,$(or $(SCENARIO),.)) -mutants=$(or $(MUTANTS),4)

mutants-record: ## Record the evidence on which mutants are judged: [SCENARIO=...]
	go test -vet=off -count 1 -timeout 1h ./internal/run -run ^TestRecordEvidence -record=$(call quote,$(or $(SCENARIO),.))
	go test -vet=off -count 1 ./internal/testkit/mutation -update

suite: ## Run the matrix as Ginkgo specs: [LABELS=...]
	go test -timeout 2h -count 1 ./suites/matrix -v -ginkgo.v -cells -ginkgo.label-filter=$(call quote,$(LABELS))

bench: build bin/kwokctl $(RELEASE)/kuberepro $(if $(findstring chainsaw,$(ONLY)),bin/chainsaw) ## Measure the speed beside kind, kwokctl, envtest and an earlier release; needs root: [ONLY=start,...]
	go build -o bin/speed ./hack/speed
	bin/kuberepro artifacts pull --profile=packages --backend=embedded
	bin/kuberepro artifacts pull --profile=packages --backend=kind
	bin/kuberepro artifacts pull jobset-same-name --profile=packages --with=jobset=0.12.0
	$(RELEASE)/kuberepro artifacts pull --profile=packages --backend=kind
	hack/isolated bin/speed -release=$(RELEASE) -out=$(call quote,$(OUT)/bench) $(if $(ONLY),-only=$(ONLY))
	$(if $(ONLY),,$(MAKE) bench-scale)

bench-scale: ## Measure planning, merging, rendering and affects
	go test -run '^$$' -bench . -benchmem ./suites/scale ./internal/action/affects

bin/kwokctl:
	GOBIN="$(CURDIR)/bin" go install sigs.k8s.io/kwok/cmd/kwok@v0.8.0 sigs.k8s.io/kwok/cmd/kwokctl@v0.8.0

$(RELEASE)/kuberepro:
	mkdir -p $(RELEASE)
	git archive $(notdir $(RELEASE)) | tar -x -C $(RELEASE)
	go build -C $(RELEASE) -buildvcs=false -o kuberepro ./cmd/kuberepro

bin/chainsaw:
	hack/build-chainsaw "$(CURDIR)/$@"

# Unless it is limited, minimizing one new input takes up the whole run.
fuzz: ## Fuzz each parser: [FUZZTIME=30s]
	grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test "$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),30s) -fuzzminimizetime 10x || exit; done

dist: ## Write release archives for Linux and macOS, with checksums, to dist/
	hack/dist dist

lint-workflows: $(ACTIONLINT) ## Check the workflows; needs micromamba
	$(ACTIONLINT) .github/workflows/*.yml

$(ACTIONLINT):
	$(CONDA_CREATE) --prefix="$(CURDIR)/bin/actionlint" actionlint

# The linter caches findings with their absolute paths. From another checkout that is gone, it cannot read their nolint comments.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: $(LINTER) ## Run go vet and golangci-lint
	go vet ./...
	$(LINTER) run ./...

# conda-forge's build saves minutes of compiling.
$(LINTER):
ifneq ($(shell command -v micromamba),)
	$(CONDA_CREATE) --prefix="$(CURDIR)/bin/linter" golangci-lint=$(LINTER_VERSION:v%=%)
	cp bin/linter/bin/golangci-lint $@
else
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
	mv bin/golangci-lint $@
endif
