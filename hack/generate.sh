#!/usr/bin/env bash
# Writes the CRDs in api/crds from the Go types in api, and docs/reference from the code.
set -euo pipefail
cd "$(dirname "$0")/.."

controller_gen=${CONTROLLER_GEN:-go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0}
rm -f api/crds/*.yaml
$controller_gen crd paths=./api/... output:crd:dir=api/crds
go test -vet=off ./internal/cli/server -run TestReference -update >/dev/null
