// Package engine is muster's one loop. For each workload it gathers the facts, has core decide, gives the members
// their orders, and writes the status once.
//
// A dialect turns its API objects into a Workload. A pass over a workload has four steps, which hand each other values:
//
//   - gather: gather.go; reads the facts from memory. Only what bears on a deletion is confirmed with the hub
//   - decide: core/decide; gives each cluster an Action: Apply, Hold, Retain, Release, Forget or Delete, with its reason
//   - act: act.go; gives each member an order. None waits: the member says how its copy stands, queues a write if one is due, and
//     wakes the workload when there is news
//   - report: report.go; derives the binding and the hub object's status, and writes what has changed
//
// A new placement is stored before any member is written to: one pass only records, and the next follows at once.
// muster plan and the admission warnings run the same Decide, through engine/forecast.
//
// # Bindings
//
// A binding has no status subresource. Its spec and status are one write, so they always agree, and every write is a new
// metadata.generation.
//
// A new state or cause is written at once. Counters that move within one state are written at most every 2 s, and less
// often, the larger the backlog and the more copies there are. A user's change outranks bad news, then routine work, then the bulk
// work that a restart or a member's return sets off. At rest nothing is written but the engine's lease.
//
// # How far the engine has caught up
//
// muster status --wait goes by the engine's lease, which is renewed every 2 s or sooner.
//
//   - label muster.dev/caught-up: the time up to which the bindings reflect every change, in Unix milliseconds by the clock of
//     renewTime. A binding that cannot be updated counts only while it reads Healthy
//   - annotation muster.dev/backlog: that time for each binding that lags, under a digest of its name, and for all the rest; and why
//     the engine's view of the hub is stale. It is absent when there is nothing to say
//
// A quiet watch may have hung, so silence proves nothing. After a renewal the engine asks, for each type that it watches, which
// version the hub is at, and opens a second watch for one second to see whether the first owes a change. That is two small
// requests a type, at most every 1.5 s. It asks nothing while the hub's resource version has moved only by the lease's own writes.
//
// A watch that withholds a change for 10 s, or does not end on time within 24 s, is given up, and its type is listed again. From
// the first sign until it has caught up, the engine deletes no copy and writes no new Healthy. Bad news and deliveries go on.
//
// # Deletion
//
// What muster deletes has the rules. Decide applies those that follow from the hub's state, and records in the
// binding's spec.removalRequests what was asked for, since the act of asking passes. A hub object counts as deleted only after a live
// read has found it absent.
//
// Every deletion in a member then passes the gate in engine/member/gate.go, and the linter forbids any other. The gate reads the member and
// the hub as they are at that moment, and decide.Gate may only turn the Delete into Retain, Release or Hold.
//
// Admission writes three notes on a binding, so that nothing depends on how far behind the engine is:
//
//   - annotation muster.dev/deletion: a deletion has the explicit option Orphan or Foreground
//   - annotation muster.dev/collected: admission has kept the garbage collector from ending a foreground deletion. The engine ends it
//     once the copies are gone
//   - spec.preserveResourcesOnDeletion: a policy that makes this promise is about to change or go, and the binding lacks it
package engine
