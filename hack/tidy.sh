#!/usr/bin/env bash
# Tidies go.mod and leaves no replace directive in it.
#
# k8s.io/kubernetes names its staging modules at v0.0.0, which `go mod tidy` can only resolve through
# replacements, and `go install module@version` refuses a go.mod that has any. So they are added, used and dropped.
set -euo pipefail
cd "$(dirname "$0")/.."

kubernetes=$(awk '$1 == "k8s.io/kubernetes" {print $2} $2 == "k8s.io/kubernetes" {print $3}' go.mod)
release=v0${kubernetes#v1}
manifest=$(go mod download -json "k8s.io/kubernetes@$kubernetes" | awk -F'"' '/"GoMod":/ {print $4}')
staging=$(awk '/=> \.\/staging/ {print $1}' "$manifest")

for module in $staging; do go mod edit -replace "$module=$module@$release"; done
go mod tidy
for module in $staging; do
	if grep -q "^	$module v" go.mod; then go mod edit -require "$module@$release"; fi
done
go mod tidy
for module in $staging; do go mod edit -dropreplace "$module"; done

# Those that muster does not import must resolve too, or `go list -m all`, and with it most editors, would fail.
for module in $(awk '$2 == "v0.0.0" {print $1}' "$manifest"); do
	if ! grep -q "^	$module v" go.mod; then go mod edit -require "$module@$release" && go mod download "$module"; fi
done
