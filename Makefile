VERSION     ?= $(shell git describe --tags --always --abbrev=12 --dirty 2>/dev/null || echo devel)
PREFIX      ?= /usr/local
DESTDIR     ?=
ARCHS       ?= amd64 arm64
PACKAGES    ?= ./...
GOTESTFLAGS ?=
SETUPFLAGS  ?=
ROWS        ?= targets
# Lanes, their kills and the conductor, for the race detector.
RACED       ?= TestEightAtOnce TestOverlappingLanesTakeTurns TestAllowAndRevokeReachARunningLane TestHubRunsALane \
	TestInterruptedLaneKeepsItsWork TestRecoveryResumesAtTheVerdict TestRecoveryAfterSIGTERMCostsNoAttempt \
	TestConductorTriesThreeTimes TestConductorStacksChainsAndDiamonds TestConductorKeepsToItsSlots
# The tests that this host cannot run: it has no user manager, no Quadlet, or no searx.
SKIP        ?= $$(case "$$(bin/laneward doctor)" in *'by Quadlet'*) ;; *'no systemd user manager'*) echo TestSystemd ;; *) echo TestSystemdQuadlet ;; esac; \
	command -v searx-run >/dev/null || echo TestToolSearches)

# The same for every target, so that they share what is compiled, and what is
# tested is what is shipped. Under sudo there may be no go.
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath
export CGO_ENABLED ?= 0

.PHONY: build install uninstall dist image demo test test-quick test-race cover test-vm test-k8s bench lint clean

# The guest carries no revision: images are made again whenever its bytes change.
build:
	go build -o bin/ -ldflags '-X github.com/laneward/laneward/internal/cli.version=$(VERSION)' ./cmd/laneward
	go build -o bin/ -buildvcs=false ./cmd/laneward-guest

install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

# Only the checkout's owner builds, so sudo leaves none of root's files in it.
install: $(shell test -O . && echo build)
	@test -x bin/laneward -a -x bin/laneward-guest || { echo "nothing is built; first run make as the owner of this checkout" >&2; exit 1; }
	@scripts/install-files add bin

uninstall:
	@scripts/install-files remove

dist:
	@scripts/dist '$(VERSION)' $(ARCHS)

# The image that remote lanes' pods run.
image: build
	@scripts/install-packages run >&2
	@bin/laneward setup --runner $(SETUPFLAGS)

demo: build
	@scripts/install-packages run
	bin/laneward setup $(SETUPFLAGS)
	@scripts/demo

test: build
	@scripts/install-packages run test
	@scripts/install-agents >/dev/null
	bin/laneward setup --offline
	@skip=$$(echo $(SKIP) | tr ' ' '|'); \
	[ -z "$$skip" ] || echo "leaving out $$skip; CONTRIBUTING.md says what they need" >&2; \
	set -x; LANEWARD_E2E=1 go test -count=1 -timeout=30m -skip "$$skip" $(GOTESTFLAGS) $(PACKAGES)

# The unit tests, which need git and no Podman. Many of them mostly wait, so more
# run at once than there are cores. The order is reversed to start worktree's, the longest, early.
test-quick:
	go test -short -vet=off -p $$((2 * $$(nproc))) $(GOTESTFLAGS) $$(go list -buildvcs=false $(PACKAGES) | grep -v -e /test/e2e -e /test/vm -e /test/k8s $(addprefix -e ,$(EXCEPT)) | sort -r)

# The race detector needs cgo. It watches the unit tests of internal, and laneward itself in RACED.
# It leaves out lane and shim, which start no goroutine and are slow under it. Nor does it watch the inside
# of SQLite, which would double the time. Leaving out modernc.org/libc too would give false alarms.
test-race: export GOFLAGS += -gcflags=modernc.org/sqlite/lib=-race=false
test-race:
	@scripts/install-packages run test race
	CGO_ENABLED=1 $(MAKE) test-quick PACKAGES='$(PACKAGES:./...=./internal/...)' EXCEPT='/lane$$$$ /shim$$$$' GOTESTFLAGS='-race -count=1 -short=false'
	CGO_ENABLED=1 LANEWARD_E2E=1 go test -race -count=1 -run '^($(subst $() ,|,$(RACED)))$$' $(GOTESTFLAGS) ./test/e2e

# These packages hold the rules, which must be tested without Podman.
cover:
	go test -cover $(addprefix ./internal/,attempt judge runner hub) | \
		awk '{ print } $$1 == "ok" && $$(NF-2) + 0 >= 60 { enough++ } END { exit enough != 4 }'

bench: build
	@scripts/install-packages run bench
	bin/laneward setup --offline
	go build -o bin/bench/ ./test/bench/...
	peers=$$(scripts/install-peers) && bin/bench/bench -bin bin -peers "$$peers" -rows '$(ROWS)'

test-vm:
	@scripts/install-packages run vm
	@scripts/dist '$(VERSION)' amd64
	LANEWARD_VM='$(CURDIR)/dist/laneward_$(VERSION)_amd64.deb' go test -count=1 -timeout=3h -v $(GOTESTFLAGS) ./test/vm

# The flags are passed as they were typed, or make would take the $ out of -run ^$.
test-k8s: build
	@scripts/test-k8s $(value GOTESTFLAGS)

lint:
	go vet ./...
	scripts/golangci-lint run ./...
	scripts/tsc -p internal/hub
	scripts/actionlint internal/propose/workflow/github.yml

clean:
	rm -rf bin dist
