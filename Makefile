.PHONY: build install dist image demo test test-long test-expiry test-nodes lint generate tidy ci clean

build:
	go build -o bin/ ./cmd/...

install:
	go install ./cmd/...

# Takes VERSION and PLATFORMS, as in: make dist PLATFORMS="linux/amd64 darwin/arm64"
dist:
	deploy/dist.sh

# Takes IMAGE and VERSION, or BINARY to package one that is already built.
IMAGE ?= localhost/muster:devel
image:
	mkdir -p dist
	deploy/image.sh "$(IMAGE)" dist/image.tar

demo: build
	bin/muster demo

test:
	go test ./...

# The end-to-end packages that would take `go test ./...` past six minutes.
test-long:
	go test -tags long -timeout=20m $$(git grep -l '^//go:build long' -- '*.go' | sed 's|/[^/]*$$||; s|^|./|' | sort -u)

# It mostly waits, for a token to run out.
test-expiry:
	MUSTER_REAL_TIME=1 go test -tags long -timeout=20m -run TestShortestTokens ./e2e/lifecycle

# On a machine that cannot hold real nodes it skips, and says why.
test-nodes:
	MUSTER_REAL_NODES=1 go test -tags long -count=1 -v -timeout=20m ./e2e/nodes

lint:
	go vet -tags long ./...
	golangci-lint run

generate:
	hack/generate.sh

tidy:
	hack/tidy.sh

ci:
	.ci/run

clean:
	rm -rf bin dist
