#!/usr/bin/env bash
# Builds deploy/Dockerfile with buildah, which needs no daemon, and saves the image in an archive.
# With $BINARY, the image holds that file and nothing is compiled. $BASE replaces the base image.
set -euo pipefail

if (($# != 2)); then
	echo "usage: [BINARY=FILE] [BASE=IMAGE] [VERSION=v1.2.3] $0 IMAGE ARCHIVE" >&2
	exit 1
fi
image=$1 archive=$2 checkout=$(dirname "$0")/..

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

options=(--file "$checkout/deploy/Dockerfile" --tag "$image")
if [[ -n ${BASE:-} ]]; then
	options+=(--build-arg "BASE=$BASE")
fi
if [[ -n ${BINARY:-} ]]; then
	install -m 755 "$BINARY" "$scratch/muster"
	buildah build "${options[@]}" --build-context "build=$scratch" "$scratch"
else
	version=${VERSION:-$(git -C "$checkout" describe --tags --always --dirty)}
	buildah build "${options[@]}" --build-arg "VERSION=$version" --ignorefile "$checkout/deploy/Dockerfile.dockerignore" "$checkout"
fi

buildah push "$image" "docker-archive:$scratch/image.tar:$image"
mv "$scratch/image.tar" "$archive"
