#!/usr/bin/env bash
# Builds a static binary for each of $PLATFORMS into dist/, with their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
read -ra platforms <<<"${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}"

if [[ ! $version =~ ^[A-Za-z0-9][A-Za-z0-9.+_-]*$ ]]; then
	echo "VERSION is '$version', and must be like v1.2.3" >&2
	exit 1
fi
for platform in "${platforms[@]}"; do
	if ! grep -qxF -- "$platform" <<<"$(go tool dist list)"; then
		echo "PLATFORMS names '$platform', which 'go tool dist list' does not" >&2
		exit 1
	fi
done

rm -rf dist
for platform in "${platforms[@]}"; do
	binary=dist/muster-$version-${platform/\//-}
	echo "building $binary"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath \
		-ldflags="-s -w -X muster.dev/muster/internal/version.release=$version" -o "$binary" ./cmd/muster
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum muster-*
else
	shasum -a 256 muster-*
fi | tee SHA256SUMS
