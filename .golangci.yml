version: "2"

run:
  build-tags: [long]

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - gosec
    - loggercheck
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        core:
          files: ["**/internal/core/**", "!$test"]
          deny:
            - {pkg: os, desc: core does no I/O}
            - {pkg: net$, desc: core does no I/O}
            - {pkg: net/http, desc: core does no I/O}
            - {pkg: k8s.io/client-go, desc: core has no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: core has no client}
        core-layer:
          files: ["**/internal/core/**", "!$test"]
          list-mode: lax
          allow: [muster.dev/muster/api, muster.dev/muster/internal/core]
          deny:
            - {pkg: muster.dev/muster, desc: core imports no layer above it}
        kube-layer:
          files: ["**/internal/kube/**", "!$test"]
          list-mode: lax
          allow: [muster.dev/muster/internal/core, muster.dev/muster/internal/kube]
          deny:
            - {pkg: muster.dev/muster/internal, desc: kube imports only core}
        engine-layer:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - muster.dev/muster/internal/core
            - muster.dev/muster/internal/engine
            - muster.dev/muster/internal/kube
            - muster.dev/muster/internal/version
          deny:
            - {pkg: muster.dev/muster/internal, desc: the engine imports only core and kube}
        cli-layer:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: muster.dev/muster/internal/cli$, desc: cli is the top layer}
        # The packages below internal/hub are not exempt: the agent and the clients import them.
        embedding:
          files: ["!**/internal/hub/*.go", "!**/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: k8s.io/kubernetes, desc: only hub and sandbox embed Kubernetes}
            - {pkg: go.etcd.io, desc: only hub and sandbox embed etcd}
        embedders:
          files: ["**/internal/**", "!**/internal/cli/server/**", "!**/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: muster.dev/muster/internal/hub$, desc: it would bring Kubernetes and etcd with it}
            - {pkg: muster.dev/muster/internal/sandbox, desc: it would bring Kubernetes and etcd with it}
        linkname:
          files: ["!**/internal/hub/linkname.go"]
          deny:
            - {pkg: unsafe, desc: "go:linkname belongs in internal/hub/linkname.go, where a test checks it"}
        cobra:
          files: ["!**/internal/cli/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only cli knows of commands}
        fakes:
          deny:
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: test against a real API server}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: test against a real API server}
            - {pkg: k8s.io/client-go/dynamic/fake, desc: test against a real API server}
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: \.(Delete|DeleteCollection|Evict\w*)$
          pkg: ^(muster\.dev/muster/internal/kube|k8s\.io/client-go/(dynamic|metadata|rest|gentype|kubernetes/.*))$
          msg: only the gate in internal/engine/member/gate.go deletes in a member; say in a nolint comment why this is no such deletion
    gosec:
      excludes:
        - G104 # errcheck's job
        - G115 # Kubernetes counts in int32
        - G304 # reading the files that a user names is the point
    modernize:
      disable: [omitzero] # it would change the wire format
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|^e2e/.*)$
        linters: [gosec]
      # These are the user, the hub's own controllers, and the members themselves.
      - path: (_test\.go|^(e2e|bench|internal/sandbox)/.*|^internal/hub/[^/]*)$
        linters: [forbidigo]

formatters:
  enable: [gofumpt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
