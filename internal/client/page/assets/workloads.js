// The workloads view: totals and filters over the grid.

import { h } from './dom.js';
import { fleet, retainedOf, rowsIn, states } from './fleet.js';
import { grid } from './grid.js';
import { count, empty, mark, number } from './parts.js';
import { href, noFilters, route } from './route.js';

export function workloadsView() {
  if (!fleet.rows.length) return nothingYet();
  const filters = route();
  const chosen = filters.state?.split(',') ?? [];
  const matching = (filters.cluster ? rowsIn(filters.cluster) : fleet.rows).filter(matcher(filters));
  const rows = chosen.length ? matching.filter((row) => chosen.includes(row.state)) : matching;
  return [
    totals(matching, chosen),
    controls(filters, rows.length),
    rows.length ? grid(rows, filters.cluster ? [filters.cluster] : fleet.columns)
      : empty('No workload matches', ['Loosen the filters, or ', h('a', { href: href(noFilters) }, 'show all workloads'), '.']),
  ];
}

function nothingYet() {
  const { namespace, warnings } = fleet.about;
  if (!fleet.columns.length && !warnings) {
    return empty('No clusters or workloads yet', 'Join a cluster, then apply a workload and a policy to the hub.', 'muster join NAME --cluster-context CONTEXT');
  }
  return empty(namespace ? `No workloads in ${namespace}` : 'No workloads yet',
    'Apply one, on a hub with a PropagationPolicy that selects it. It will appear here by itself.', 'kubectl apply -f examples/');
}

function matcher({ namespace, kind, q = '' }) {
  const words = q.toLowerCase().split(' ').filter(Boolean);
  const retained = (row) => retainedOf(row).map(([, reason]) => `retained ${reason}`);
  const text = (row) => [row.namespace, row.kind, row.name, row.state, row.reason, row.message, ...retained(row)].join(' ').toLowerCase();
  return (row) => (!namespace || row.namespace === namespace) && (!kind || row.kind === kind)
    && words.every((word) => text(row).includes(word));
}

function totals(rows, chosen) {
  const byState = Map.groupBy(rows, (row) => row.state);
  return h('nav.totals', { 'aria-label': 'Filter by state' }, states.map((state) => {
    const size = byState.get(state)?.length ?? 0;
    const isChosen = chosen.includes(state);
    const toggled = isChosen ? chosen.filter((other) => other !== state) : [...chosen, state];
    return h(size ? 'a' : 'a.none', { href: href({ state: toggled.join() }), 'data-state': state, 'aria-current': isChosen },
      h('b', number(size)), mark(state));
  }));
}

function controls(filters, shown) {
  const select = (name, values) => h('select', { name, 'aria-label': `Filter by ${name}` },
    h('option', { value: '' }, `All ${name}s`),
    [...new Set([...values, filters[name]])].map((value) => value && h('option', { value, 'data-key': value }, value)));
  const isFiltered = Object.keys(noFilters).some((name) => filters[name]);
  return h('div.filters', { role: 'search', 'data-key': 'filters' },
    h('input', { type: 'search', name: 'q', placeholder: 'Search names and causes  ( / )', 'aria-label': 'Search', autocomplete: 'off' }),
    select('namespace', fleet.namespaces), select('kind', fleet.kinds), select('cluster', fleet.columns),
    h('span.shown', isFiltered && [h('a', { href: href(noFilters) }, 'Clear'), `${number(shown)} of `], count(fleet.rows.length, 'workload')));
}
