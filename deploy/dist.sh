#!/usr/bin/env bash
# Makes the static binaries and their archives for each of $PLATFORMS, with checksums and a krew manifest. They replace
# dist/, or fill the new folder $OUT. With $BINARY, that file is packaged, with the kubectl-muster beside it or a new one.
# $URL is where the archives will be published.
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

checksum() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

mkdir "$scratch/out"
url=${URL:-https://downloads.example.com/muster/$version}
# krew wants a semantic version, which an untagged commit lacks.
semantic=$version
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]] || semantic=v0.0.0-g$version
sed "s/VERSION/$semantic/" deploy/krew.yaml >"$scratch/out/muster.yaml"
for platform in "${platforms[@]}"; do
	name=muster-$version-${platform/\//-}
	echo "making $name"
	mkdir -p "$scratch/$name/deploy"
	export GOOS=${platform%/*} GOARCH=${platform#*/}
	stamp="-s -w -X muster.dev/muster/internal/version.release=$version"
	if [[ -z $given ]]; then
		CGO_ENABLED=0 go build -trimpath -ldflags="$stamp" -o "$scratch/$name" ./cmd/muster ./cmd/kubectl-muster
	elif [[ -x ${given%/*}/kubectl-muster ]]; then
		install -m 755 "$given" "$scratch/$name/muster"
		install -m 755 "${given%/*}/kubectl-muster" "$scratch/$name"
	else
		install -m 755 "$given" "$scratch/$name/muster"
		go build -ldflags="$stamp" -o "$scratch/$name" ./cmd/kubectl-muster
	fi
	ln -s kubectl-muster "$scratch/$name/kubectl_complete-muster"
	cp -R LICENSE README.md docs examples "$scratch/$name"
	cp -R deploy/alerts.yaml deploy/dashboard.json deploy/chart deploy/systemd "$scratch/$name/deploy"
	tar -C "$scratch" -czf "$scratch/out/$name.tar.gz" "$name"
	tar -C "$scratch/$name" -czf "$scratch/out/kubectl-$name.tar.gz" kubectl-muster LICENSE
	mv "$scratch/$name/muster" "$scratch/out/$name"
	cat >>"$scratch/out/muster.yaml" <<-END
		  - selector: {matchLabels: {os: $GOOS, arch: $GOARCH}}
		    uri: '${url//\'/\'\'}/kubectl-$name.tar.gz'
		    sha256: '$(checksum "$scratch/out/kubectl-$name.tar.gz" | cut -d' ' -f1)'
		    bin: kubectl-muster
	END
done

# Only now, since $BINARY may be in dist/.
if [[ -z $out ]]; then
	out=dist
	rm -rf dist
fi
mv "$scratch/out" "$out"
cd "$out"
checksum ./*muster-* | sed "s|\./||" | tee SHA256SUMS
