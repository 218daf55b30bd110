#!/usr/bin/env bash
# Makes a static binary and an archive for each of $PLATFORMS, with their checksums. They replace dist/, or fill the
# new folder $OUT. With $BINARY, that file is packaged and nothing is compiled.
set -euo pipefail
given=${BINARY:+$(realpath "$BINARY")}
out=${OUT:+$(realpath "$(dirname "$OUT")")/$(basename "$OUT")}
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
read -ra platforms <<<"${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}"
if [[ -n $given ]]; then
	settings=$(go version -m "$given")
	platforms=("$(sed -n 's/.*GOOS=//p' <<<"$settings")/$(sed -n 's/.*GOARCH=//p' <<<"$settings")")
fi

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
if [[ -e $out ]]; then
	echo "OUT is '$OUT', which exists; name a new folder" >&2
	exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/out"
for platform in "${platforms[@]}"; do
	name=muster-$version-${platform/\//-}
	echo "making $name"
	mkdir -p "$scratch/$name/deploy"
	if [[ -n $given ]]; then
		install -m 755 "$given" "$scratch/$name/muster"
	else
		CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath \
			-ldflags="-s -w -X muster.dev/muster/internal/version.release=$version" -o "$scratch/$name/muster" ./cmd/muster
	fi
	cp -R LICENSE README.md docs examples "$scratch/$name"
	cp -R deploy/alerts.yaml deploy/chart deploy/systemd "$scratch/$name/deploy"
	tar -C "$scratch" -czf "$scratch/out/$name.tar.gz" "$name"
	mv "$scratch/$name/muster" "$scratch/out/$name"
done

# Only now, since $BINARY may be in dist/.
if [[ -z $out ]]; then
	out=dist
	rm -rf dist
fi
mv "$scratch/out" "$out"
cd "$out"
if command -v sha256sum >/dev/null; then
	sha256sum muster-*
else
	shasum -a 256 muster-*
fi | tee SHA256SUMS
