// Package chaos tests the contracts while everything fails. docs/reliability.md describes the method.
//
// A hub serves three real API servers, each behind a proxy that injects faults and sees every request. The test plays the
// members' controllers, so it knows which image has been ready where. A simulated user creates, edits, moves and deletes
// 25 workloads, and deletes their bindings, all through the faults. The seed fixes the random choices, but not the timing.
//
//   - a PropagationPolicy: Deployments that are duplicated, divided, staged through a canary, or followed by a claim; claims; custom
//     resources
//   - KubeFed's API: FederatedDeployments and FederatedPersistentVolumeClaims
//
// A round has each fault once in each member, and kills and starves the hub once: 35 faults in random order. A fault starts every half
// second or so, without waiting for the others to end, and is set to last up to 4.5 s. The hub runs with --silence-after 3s,
// so that the longer ones turn a member Unknown.
//
//   - hub killed: SIGKILL, and a restart
//   - hub starved: SIGSTOP for four fifths of the time
//   - member frozen, member cut off: SIGSTOP; every request dropped
//   - 429, 500: the answer to two requests in three
//   - answers lost: writes are carried out, and reported as failed
//   - garbage: answers that are not objects, and a load balancer's 404
//   - watches expire, watches hang: 410 to every watch; watches that stay open and say nothing
//   - discovery hangs: no aggregated discovery, and one API group never answers
//   - CRD removed: a member loses a type, with its objects, and gets it back
//   - credential rotated: the old token is refused before the new one is in the Secret
//
// These must hold, each checked when it says:
//
//   - muster deletes only a copy that the user has deleted or moved away, and a claim only if the user has deleted it: at each DELETE,
//     before the member sees it
//   - A binding reads Healthy for a cluster only if that generation's image has been ready there, and a hub Deployment reads complete
//     only if it has been ready somewhere: at each change
//   - A staged image reaches another cluster only after it has been ready in the canary: at each change
//   - Each member's own object, which shares a workload's name, has its first resource version: after each round
//   - Every member has exactly the wanted copies and shares, besides claims that their binding lists as retained; every binding has
//     the right state and clusters: after each round
//   - The hub has at most 60 more goroutines than at the start: at the end
package chaos
