// The clusters view, and one cluster's panel.

import { h } from './dom.js';
import { fleet, rowsIn, states, whyRetained } from './fleet.js';
import { ago, clusterLink, count, empty, facts, headings, mark, number, panelHeading, readiness, section, verdictBox, whereabouts } from './parts.js';
import { clusterHref, href, noFilters, noPanel, route, workloadHref } from './route.js';

const entriesShown = 30;
const unlisted = { ready: 'Unknown', message: 'it is not registered, or you may not list clusters' };

const clusterNamed = (name) => fleet.clusters.get(name) ?? { ...unlisted, name };
const lastSeen = (cluster) => (cluster.ready === 'True' ? 'now' : cluster.lastSeen && ago(cluster.lastSeen));

export function clustersView() {
  if (!fleet.columns.length) return empty('No clusters to show', 'Join one from your kubeconfig.', 'muster join NAME --cluster-context CONTEXT');
  const tallies = copiesByState();
  const clusters = fleet.columns.map(clusterNamed).sort((a, b) => (a.ready === 'True') - (b.ready === 'True'));
  return h('div.sheet.cards', { 'data-key': 'clusters' }, h('table', { 'aria-label': 'Clusters' },
    h('thead', h('tr', headings('Cluster', 'Readiness', 'Version', 'Last seen', 'Workloads', 'Cause'))),
    h('tbody', clusters.map((cluster) => clusterRow(cluster, tallies.get(cluster.name))))));
}

function copiesByState() {
  const tallies = new Map(fleet.columns.map((name) => [name, {}]));
  for (const { state, clusters } of fleet.rows.flatMap((row) => row.cells)) {
    for (const name of clusters) tallies.get(name)[state] = (tallies.get(name)[state] ?? 0) + 1;
  }
  return tallies;
}

function clusterRow(cluster, tally) {
  const { reason, message } = cluster.ready === 'True' ? { message: cluster.credential?.renewalError && credential(cluster.credential) } : cluster;
  return h('tr', { 'data-key': cluster.name, 'data-href': clusterHref(cluster.name), 'aria-current': route().member === cluster.name },
    h('th', { scope: 'row' }, clusterLink(cluster.name), h('small', [cluster.provider, cluster.region].filter(Boolean).join(' · '))),
    h('td.state', readiness(cluster), ' ', reason && h('small.reason', reason)),
    h('td.fact', cluster.version),
    h('td.fact.seen', lastSeen(cluster)),
    h('td.tally', states.map((state) => tally[state] && mark(state, `${number(tally[state])} ${state}`))),
    h('td.cause', { title: message }, message && h('p', message)));
}

export function clusterPanel(name) {
  if (!fleet.columns.includes(name)) return [panelHeading(name, 'Cluster'), empty('No such cluster', 'It is not in the fleet now.')];
  const cluster = clusterNamed(name);
  const heading = readiness(cluster);
  return [
    panelHeading(name, cluster.kind ?? 'Cluster'),
    verdictBox(heading.dataset.state, heading, cluster.reason, cluster.message),
    facts({
      Version: cluster.version,
      'Last seen': lastSeen(cluster),
      Endpoint: cluster.endpoint,
      Mode: cluster.mode,
      Location: [cluster.provider, cluster.region, ...cluster.zones ?? []].filter(Boolean).join(' · '),
      Labels: cluster.labels && Object.entries(cluster.labels).map((label) => h('code', label.join('='))),
      'Only in': cluster.namespaces?.join(', '),
      Credential: credential(cluster.credential),
      Cordon: cluster.cordon && `${cluster.cordon}: it gains no workloads`,
      Evacuating: cluster.evacuating && 'every copy here is being deleted',
      Unclaimed: cluster.unclaimed && `${count(cluster.unclaimed.count, 'object')} that no binding names`,
    }),
    section('Workloads that are not Healthy', unhealthy(name)),
    retained(name),
    fleet.clusters.has(name) && section(cluster.ready === 'True' ? 'Missing types' : 'Missing types, as last known', missingTypes(name)),
  ];
}

function credential(token) {
  if (!token?.expires) return token && `exec plugin ${token.execPlugin}`;
  const until = `token until ${new Date(token.expires).toLocaleString()}`;
  return token.renewalError ? `${until}; it cannot be renewed: ${token.renewalError}` : until;
}

const workloadName = (row, cluster) => h('div',
  h('a', { href: workloadHref(row.id, cluster) }, row.name), h('small', whereabouts(row)));

function retained(cluster) {
  const rows = fleet.rows.filter((row) => whyRetained(row, cluster));
  return rows.length > 0 && section('Retained copies',
    h('ul.entries', rows.slice(0, entriesShown).map((row) => h('li', { 'data-key': row.id },
      workloadName(row), h('small.trailing', whyRetained(row, cluster))))),
    h('p.quiet', `Of ${count(rows.length, 'workload')}. `, h('code', `muster prune -A --cluster ${cluster}`), ' lists and deletes them.'));
}

function unhealthy(cluster) {
  const all = rowsIn(cluster);
  const rows = all.filter((row) => row.state !== 'Healthy');
  if (!all.length) return h('p.quiet', 'No workload is placed here.');
  return [
    h('ul.entries', rows.slice(0, entriesShown).map((row) => h('li', { 'data-key': row.id },
      workloadName(row, cluster),
      h('div.trailing', mark(row.state), h('small', row.reason))))),
    h('p.quiet', `${number(rows.length)} of ${count(all.length, 'workload')}. `,
      h('a', { href: href({ ...noFilters, ...noPanel, view: '', cluster }) }, 'Show all in the grid')),
  ];
}

function missingTypes(cluster) {
  const types = [...fleet.types.values()].map((type) => ({ ...type, ...type.clusters.find((entry) => entry.cluster === cluster) }));
  if (types.some((type) => type.presence === 'Unknown')) return h('p.quiet', 'Unknown: the cluster has not said what it serves.');
  const missing = types.filter((type) => type.presence === 'NotPresent');
  if (!missing.length) return h('p.quiet', 'None: it serves every type in use.');
  return h('ul.entries', missing.map((type) => h('li',
    h('div', type.kind, h('small', type.apiVersion)),
    type.otherVersions && h('small', `serves ${type.otherVersions.join(', ')}`))));
}
