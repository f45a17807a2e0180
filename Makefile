LINTER_VERSION := v2.15.0
LINTER := bin/golangci-lint-$(LINTER_VERSION)
OUT ?= out

export CGO_ENABLED := 0

# A word of VERSION is AXIS=VERSIONS, a Kubernetes version, or a profile.
quote = '$(subst ','\'',$(1))'
version_starts := $(foreach digit,0 1 2 3 4 5 6 7 8 9,$(digit)% v$(digit)%)
version_flag = $(if $(findstring =,$(1)),--with=$(1),$(if $(filter $(version_starts),$(1)),--with=kubernetes=$(1),--profile=$(1)))
comma := ,
selection = $(foreach name,$(subst $(comma), ,$(SCENARIO)),$(call quote,$(name))) \
	$(foreach word,$(VERSION),$(call quote,$(call version_flag,$(word)))) \
	$(if $(BACKEND),$(call quote,--backend=$(BACKEND)))

# After setup-kind has configured Podman, kind runs with no route out, on programs that were pulled first.
ISOLATE ?= $(if $(filter kind,$(BACKEND)),$(wildcard /etc/containers/containers.conf.d/kuberepro.conf))

.PHONY: help build e2e setup-kind test test-short test-kind suite lint

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "make %-11s %s\n", $$1, $$2}' Makefile

build: ## Write bin/kuberepro
	go build -o bin/kuberepro ./cmd/kuberepro

e2e: build ## Run the matrix: [VERSION=...] [SCENARIO=...] [BACKEND=...] [OUT=...] [ARGS=...]
	$(if $(ISOLATE),bin/kuberepro artifacts pull $(strip $(selection)) || [ $$? = 3 ])
	$(strip $(if $(ISOLATE),hack/isolated) bin/kuberepro run $(selection) --out=$(call quote,$(OUT)) $(ARGS))

setup-kind: ## Install and configure Podman where no container engine works
	hack/setup-kind

test: ## Run the tests, some of them on real clusters
	go test -p 1 -timeout 45m ./...

test-short: ## Run the tests that need no cluster and no network
	go test -short ./...

test-kind: override BACKEND = kind
test-kind: ## Run one scenario on kind, and the tests that need it
	$(MAKE) e2e BACKEND=kind VERSION=packages SCENARIO=redis-loadbalancer-stall ARGS=--variant=fix-reverted OUT=$(call quote,$(OUT)/kind)
	bin/kuberepro artifacts pull terraform-restart-policy --profile=packages
	go test -count 1 $(if $(ISOLATE),-exec "$(CURDIR)/hack/isolated") ./suites/faults -ginkgo.label-filter=kind \
		-engine "$$(docker ps >/dev/null 2>&1 && echo docker || echo podman)"

suite: ## Run the matrix as Ginkgo specs: [LABELS=...]
	go test -timeout 2h -count 1 ./suites/matrix -v -ginkgo.v -cells -ginkgo.label-filter=$(call quote,$(LABELS))

lint: $(LINTER) ## Run go vet and golangci-lint
	go vet ./...
	$(LINTER) run ./...

$(LINTER):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
	mv bin/golangci-lint $@
