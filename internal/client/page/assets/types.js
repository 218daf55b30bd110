// Types against clusters.

import { h } from './dom.js';
import { fleet } from './fleet.js';
import { clusterHeading, empty, headings, mark } from './parts.js';

const marks = { Present: ['Healthy', 'Present'], NotPresent: ['Missing', 'Not present'], Unknown: ['Unknown'] };

export function typesView() {
  if (!fleet.clusters.size) return empty('No clusters to compare', 'Join one, or ask for the right to list clusters.');
  if (!fleet.types.size) return empty('No types in use', 'A type appears here once a workload or a policy names it. To look one up:', 'muster types deploy');
  const columns = [...fleet.clusters.keys()].sort();
  const types = [...fleet.types.keys()].sort().map((id) => fleet.types.get(id));
  return h('div.sheet.types.cards', { 'data-key': 'types', tabindex: 0 }, h('table', { 'aria-label': 'Types by cluster' },
    h('thead', h('tr', headings('Type'), columns.map(clusterHeading), h('td.cause'))),
    h('tbody', types.map((type) => h('tr', { 'data-key': type.id },
      h('th', { scope: 'row' }, type.kind, h('small', type.apiVersion)),
      columns.map((name) => typeCell(type.clusters.find((entry) => entry.cluster === name))),
      h('td.cause'))))));
}

function typeCell({ cluster, presence, otherVersions }) {
  const [state, plain] = marks[presence];
  const word = presence === 'NotPresent' && otherVersions ? `Only ${otherVersions.join(', ')}` : plain;
  // What a cluster serves is remembered while nothing vouches for it.
  const isRemembered = fleet.clusters.get(cluster).ready !== 'True' && presence !== 'Unknown';
  return h('td.cell.presence', { 'data-cluster': cluster }, isRemembered ? mark('Unknown', `${word}, last known`) : mark(state, word));
}
