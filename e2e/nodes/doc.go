// Package nodes tests muster against real kubelets, and holds the sandbox's simulated ones to them.
// `make test-nodes` runs it; e2e/README.md says what it needs.
package nodes
