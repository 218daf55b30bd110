// The workloads view: totals and filters over the grid.

import { h } from './dom.js';
import { fleet, rowsIn, states } from './fleet.js';
import { grid } from './grid.js';
import { byApplication } from './groups.js';
import { count, empty, mark, number } from './parts.js';
import { href, noFilters, route } from './route.js';
import { matcher } from './search.js';

export function workloadsView() {
  if (!fleet.rows.length) return nothing();
  const filters = route();
  const chosen = filters.state?.split(',') ?? [];
  const matching = (filters.cluster ? rowsIn(filters.cluster) : fleet.rows).filter(matcher(filters));
  const rows = chosen.length ? matching.filter((row) => chosen.includes(row.state)) : matching;
  if (filters.sort) rows.sort(latestFirst);
  const isGrouped = filters.group && fleet.about.grouped;
  return [
    totals(matching, chosen),
    controls(filters, rows.length),
    filters.group && !isGrouped && h('p.quiet', fleet.askedForGroups ? 'The applications could not be read. Try again.' : 'Finding applications…'),
    rows.length ? grid(isGrouped ? byApplication(rows, filters.cluster) : rows, filters.cluster ? [filters.cluster] : fleet.columns)
      : empty('No workload matches', ['Loosen the filters, or ', h('a', { href: href(noFilters) }, 'show all workloads'), '.']),
  ];
}

const latestFirst = (a, b) => (b.since ?? '').localeCompare(a.since ?? '');

function nothing() {
  const { namespace, warnings } = fleet.about;
  if (!fleet.columns.length && !warnings) {
    return empty('No clusters or workloads yet', 'Join a cluster, then apply a workload and a policy to the hub.', 'muster join NAME --cluster-context CONTEXT');
  }
  return empty(namespace ? `No workloads in ${namespace}` : 'No workloads',
    'Apply one, on a hub with a PropagationPolicy that selects it. It will appear here by itself.', 'kubectl apply -f examples/');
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
  const toggle = (name, value, words) => h(`a.button.${name}-toggle`,
    { href: href({ [name]: filters[name] ? '' : value }), 'aria-current': Boolean(filters[name]) }, words);
  const isFiltered = Object.keys(noFilters).some((name) => filters[name]);
  return h('div.filters', { role: 'search', 'data-key': 'filters' },
    h('input', { type: 'search', name: 'q', placeholder: 'Search names and causes', 'aria-label': 'Search', autocomplete: 'off' }),
    select('namespace', fleet.namespaces), select('kind', fleet.kinds), select('cluster', fleet.columns),
    !fleet.about.direct && h('span.toggles', toggle('group', 'application', 'By application'), toggle('sort', 'since', 'Latest first')),
    h('span.shown', isFiltered && [h('a', { href: href(noFilters) }, 'Clear'), `${number(shown)} of `], count(fleet.rows.length, 'workload')));
}
