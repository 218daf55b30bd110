#!/usr/bin/env bash
# Fails if generating changes a file, or if go.mod has a replace directive, which `go install module@version` refuses.
set -euo pipefail
cd "$(dirname "$0")/.."

before=$(mktemp -d)
trap 'rm -rf "$before"' EXIT
cp -R api docs "$before"
hack/generate.sh
if ! diff -ru "$before/api" api || ! diff -ru "$before/docs" docs; then
	echo "the generated files were stale; commit what hack/generate.sh has now written" >&2
	exit 1
fi
if grep -n '^replace' go.mod; then
	echo "go.mod must have no replace directive; tidy it with hack/tidy.sh" >&2
	exit 1
fi
