.PHONY: build install dist demo test lint generate tidy ci clean

build:
	go build -o bin/muster ./cmd/muster

install:
	go install ./cmd/muster

# Takes VERSION and PLATFORMS, as in: make dist PLATFORMS="linux/amd64 darwin/arm64"
dist:
	deploy/dist.sh

demo: build
	bin/muster demo

test:
	go test ./...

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
