apiVersion: muster.dev/v1alpha1
kind: TypeRule
metadata:
  name: volume-snapshots
spec:
  targets:
  - {group: snapshot.storage.k8s.io, kinds: [VolumeSnapshot, VolumeSnapshotContent]}
  holdsData: true
