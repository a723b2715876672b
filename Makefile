BIN := $(CURDIR)/bin

# Berth loads no kustomize plugin. Go's support for them would double the binary, and add to its memory.
TAGS := kustomize_disable_go_plugin_support

# Built with this Go, so that it understands the code; kept outside the checkout, so that it is built once.
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(shell go env GOCACHE)/../berth/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

.PHONY: help build install run demo demo-reset test test-unit test-workflows test-packages test-e2e differential agreement kills model looks fuzz bench screenshots lint generate sandbox

include deploy/dist.mk
.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/berth
	@echo "Building Berth (the first time takes a few minutes)"
	@go build -tags $(TAGS) -o $(BIN)/berth ./cmd/berth

install: ## Build berth into Go's bin folder
	go install -tags $(TAGS) ./cmd/berth

run: build ## Serve your own kubeconfig; pass flags in ARGS
	@exec $(BIN)/berth serve $(ARGS)

demo: build ## Run Berth on a simulated cluster, until Ctrl-C
	@go build -o $(BIN)/demo ./internal/sandbox/demo
	@exec $(BIN)/demo -berth $(BIN)/berth $(ARGS)

demo-reset: ## Throw the demo's cluster and history away
	rm -rf .demo

sandbox: ## Fetch and build the control plane that the demo and the tests run
	@go run ./internal/sandbox/demo -install-only

# The race detector makes a test five times as costly. It is left out for packages that start no goroutine, and for
# the tests of workflows that only send many inputs down paths that the others take under it.
PURE := api|backend/file|catalogue/oracle|document|kind|lists|plan$$|sandbox/oracle|simulate|visible|words|live/(pending|workload)|planner/|repository(/yamledit)?$$
BULK := ^Test(Model|Upstream|InventoryPagesStaySmall|TheCostOfAPlan)

# Without GORACE, it sleeps as each package ends, and maps its memory afresh for each large allocation.
# They yield to the real controllers of the tests beside them, which keep to a clock.
UNIT := GOGC=400 GORACE="atexit_sleep_ms=0 clear_shadow_mmap_threshold=1000000000" RAPID_SEED=$(or $(SEED),1) nice -n 5 go test -count=1 -timeout 30m

# Side by side, since the tests of the binary mostly wait. Compiling comes first, or with a cold cache it would starve their controllers.
test: sandbox ## Run every test, the browser's included
	@go list -export -deps -test ./... >/dev/null
	@go list -export -deps -test -race $$(go list ./... | grep -vE '/e2e$$|/internal/($(PURE))') >/dev/null
	@$(MAKE) --no-print-directory -j3 test-e2e test-workflows test-packages

test-unit: test-workflows test-packages ## Run the unit and integration tests

# On several threads, Go's race detector can crash under testing/synctest, which the tests of internal/change use.
test-workflows: sandbox
	@test -n "$$BERTH_UPSTREAM_DATA" || echo "Skipping the Upstream tests: BERTH_UPSTREAM_DATA is not set (see docs/architecture.md)"
	$(UNIT) -race -skip '$(BULK)' ./web
	$(UNIT) -race -skip '$(BULK)' -cpu 1 -parallel 2 ./internal/change
	$(UNIT) -run '$(BULK)' ./web ./internal/change

test-packages: sandbox
	$(UNIT) -race $$(go list ./... | grep -vE '/(e2e|web|change)$$|/internal/($(PURE))')
	$(UNIT) $$(go list ./... | grep -E '/internal/($(PURE))')

test-e2e: sandbox ## Run the tests of the built binary, against Karpenter and in a browser
	go test -count=1 -timeout 30m -parallel 6 ./e2e/...

differential: sandbox ## Compare 200 random edits with the real Karpenter; SEED chooses them
	go test -count=1 -timeout 60m -v -run TestPredictedDrift ./e2e -edits 200 -seed $(or $(SEED),1)

.PHONY: class-edits rolls
class-edits: sandbox ## Compare 100 random node class edits with the real AWS provider; SEED chooses them
	go test -count=1 -timeout 60m -v -run TestPredictedClassDrift ./e2e -class-edits 100 -seed $(or $(SEED),1)

rolls: sandbox ## Compare 30 rolls with the real AWS provider; SEED chooses them
	go test -count=1 -timeout 60m -v -run TestRollsOnAWS ./e2e -rolls 30 -seed $(or $(SEED),1)

.PHONY: forecasts
forecasts: sandbox ## Compare 30 forecasts with where the real Karpenter settles; SEED chooses them. Pass flags in ARGS
	go test -count=1 -timeout 120m -parallel 4 -v -run TestForecasts ./e2e -speed 5 -forecasts 30 -reruns 10 -seed $(or $(SEED),1) $(ARGS)

.PHONY: what-ifs
what-ifs: sandbox ## Carry out 20 scenarios of each sort under the real Karpenter, and the fixes; SEED chooses them. Pass flags in ARGS
	go test -count=1 -timeout 120m -parallel 4 -v -run TestWhatIfs ./e2e -what-ifs 20 -seed $(or $(SEED),1) $(ARGS)

.PHONY: databases
databases: sandbox ## Compare 100 random edits of databases with each of three releases of KubeBlocks' operator; SEED chooses them. Pass flags in ARGS
	for version in $(or $(KUBEBLOCKS),1.0.1 1.0.2 1.1.0-beta.5); do \
		go test -count=1 -timeout 60m -parallel 9 -v -run TestKubeBlocks ./e2e -kubeblocks $$version -database-edits 100 -seed $(or $(SEED),1) $(ARGS) || exit 1; \
	done

.PHONY: exports
exports: ## Validate the Terraform export with OpenTofu and Azure's provider, and render the Helm one with the autoscaler's chart in CHART
	go test -count=1 -v -run TestExportsPass ./e2e -exports -autoscaler-chart '$(abspath $(CHART))'

kills: sandbox ## Kill the server 200 times during applies, and hold history against the cluster; SEED chooses when
	go test -count=1 -timeout 60m -v -run TestKills ./e2e -kills 200 -seed $(or $(SEED),1)

agreement: ## Compare 2,000 random clusters and edits with Karpenter's scheduler; SEED chooses them
	GOGC=400 go test -count=1 -timeout 60m -v ./internal/sandbox/oracle -cases 2000 -seed $(or $(SEED),1)

model: sandbox ## Take 10,000 random steps of editors, kubectl and lost writes, and check after each; SEED chooses them
	go test -count=1 -timeout 90m -run TestModel ./web -real -steps 10000 -seed $(or $(SEED),1)

fuzz: ## Fuzz each parser for FUZZTIME (10s)
	@grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),10s) -fuzzminimizetime 2s ./$$(dirname $$file) || exit 1; \
	done

bench: build ## Measure the binary at 500 and 5,000 nodes; it takes up to 16 GB of memory. Pass flags in ARGS
	@go build -o $(BIN)/bench ./internal/sandbox/bench
	@exec $(BIN)/bench -berth $(BIN)/berth $(ARGS)

looks: sandbox ## Check every page with axe-core, in every role, state, size and scheme; pictures go to bin/looks
	go test -count=1 -timeout 30m -run EveryPage ./e2e -every-look -screenshots $(BIN)/looks

screenshots: sandbox ## Retake the pictures that the docs show
	go test -count=1 -timeout 30m -parallel 4 -run Journey ./e2e -screenshots $(BIN)/screenshots
	cd $(BIN)/screenshots && cp $$(grep -oh 'images/[a-z-]*\.png' $(CURDIR)/README.md $(CURDIR)/docs/*.md | cut -d/ -f2 | sort -u) $(CURDIR)/docs/images

generate: ## Format the templates and regenerate their Go code, and the OpenAPI document
	go tool templ fmt views
	go tool templ generate -path views
	go test ./internal/api -run OpenAPI -update

.PHONY: catalogue
catalogue: ## Regenerate the built-in table of instance types; pass flags in ARGS
	go run ./internal/catalogue/table/generate $(ARGS)

lint: $(GOLANGCI) ## Check the code, the templates, and that generated code is current
	$(GOLANGCI) run ./...
	cd internal/sandbox/tools && $(GOLANGCI) run --config $(CURDIR)/.golangci.yml ./...
	go vet ./...
	go tool templ fmt -fail views
	go tool templ generate -check -path views
	go mod tidy -diff

$(GOLANGCI):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
