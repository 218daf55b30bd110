# An upgrade that waits for approval leaves the installed operator working.
apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: olm-subscription
spec:
  targets:
  - {group: operators.coreos.com, kinds: [Subscription]}
  health:
    checks:
    - when: "['ResolutionFailed', 'InstallPlanFailed', 'InstallPlanMissing', 'BundleUnpackFailed', 'CatalogSourcesUnhealthy'].exists(t, status.isTrue(t))"
      state: Degraded
    - when: >-
        has(status.installedCSV) &&
        (status.?state.orValue('') == 'AtLatestKnown' || status.condition('InstallPlanPending').reason == 'RequiresApproval')
      state: Healthy
      reason: Installed
    - state: Progressing
