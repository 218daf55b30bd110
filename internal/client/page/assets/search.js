// Finds workloads by what their rows show.

import { retainedOf } from './fleet.js';
import { causeOf } from './grid.js';
import { age, whereabouts } from './parts.js';

/** Returns the test for the filters of the address, all but state and cluster. */
export function matcher({ namespace, kind, q = '' }) {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = (text) => words.every((word) => text.includes(word));
  return (row) => (!namespace || row.namespace === namespace) && (!kind || row.kind === kind) && (!words.length || hasWords(textOf(row)));
}

function textOf(row) {
  return [
    row.name, whereabouts(row), row.application, verdictText(row),
    row.cells.map((cell) => [cell.clusters.map((name) => `${name}:`), verdictText(cell)]),
    retainedOf(row).map(([cluster, reason]) => `${cluster}: retained, ${reason}`),
  ].flat(Infinity).join(' ').toLowerCase();
}

function verdictText(verdict) {
  const [{ reason, message }, { since }] = [causeOf(verdict), verdict];
  return [verdict.state, verdict.ready && `${verdict.ready} ready`, reason, message, since && `for ${age(since)}`];
}
