.PHONY: build install dist image demo test test-nodes lint generate tidy ci clean

build:
	go build -o bin/muster ./cmd/muster

install:
	go install ./cmd/muster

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

# On a machine that cannot hold real nodes it skips, and says why.
test-nodes:
	MUSTER_REAL_NODES=1 go test -count=1 -v -timeout=20m ./e2e/nodes

lint:
	go vet ./...
	golangci-lint run

generate:
	hack/generate.sh

tidy:
	hack/tidy.sh

ci:
	.ci/run

clean:
	rm -rf bin dist
