// Package lab runs real one-node Kubernetes clusters for tests, on Linux, as root.
//
// The test binary runs itself again in three roles, each the child of the one before:
//
//   - The janitor stays in the machine's namespaces. When the tests end or their caller dies, it removes the cgroups.
//   - The lab runs the tests, as PID 1 of new PID, mount and network namespaces. It has no route out, and its files
//     are in memory. When it ends, the kernel ends all that it started.
//   - A node is PID 1 of one cluster's namespaces, and runs its control plane, containerd and kubelet.
package lab
