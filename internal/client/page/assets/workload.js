// One workload's panel.

import { detailOf, eventsOf } from './detail.js';
import { h } from './dom.js';
import { fleet, vouched, worstFirst } from './fleet.js';
import { ago, clusterLink, count, empty, facts, headings, mark, panelHeading, section, verdictBox } from './parts.js';
import { rollout } from './rollout.js';

export function workloadPanel(id, changed) {
  const row = fleet.workloads.get(id);
  if (!row) return [panelHeading(id, 'Workload'), empty('No such workload', 'It has been deleted, or is not yours to see.')];
  const detail = detailOf(id, `${row.version} ${fleet.columns}`, changed);
  return [
    panelHeading(row.name, [row.namespace, row.kind].filter(Boolean).join(' · ')),
    verdictBox(row.state, mark(row.state), row.reason, row.message),
    detail && [
      detail.copies.length > 0 && section('Clusters', copies(detail)),
      detail.retained && section('Retained copies', retained(detail)),
      detail.rollout && section('Rollout', rollout(detail.rollout)),
      section('Source', source(detail)),
      detail.passedOver && section('Passed over', h('ul.sentences', detail.passedOver.map(passedOver))),
      section('Recent events', events(eventsOf(id, row.version, changed))),
    ],
  ];
}

function copies(workload) {
  const { replicas, generation } = workload;
  const counters = (r) => replicas && (r ? [r.desired, r.current, `${r.ready}/${r.desired}`, r.upToDate, r.available] : Array(5).fill('–'))
    .map((value) => h('td.counter', value));
  const holds = (copy) => generation && h('td', copy.generation ?? '–', copy.generation < generation && h('span.quiet', ` of ${generation}`));
  return h('div.copies', { tabindex: 0 }, h('table',
    h('thead', h('tr', headings('Cluster', 'State'), replicas && headings('Desired', 'Current', 'Ready', 'Up-to-date', 'Available'),
      generation && h('th', { scope: 'col', title: 'The generation that the cluster holds' }, 'Gen.'))),
    workload.copies.map(vouched).sort(worstFirst).map((copy) => h(copy.lastSeen ? 'tbody.silent' : 'tbody', { 'data-key': copy.cluster },
      h('tr', h('th', { scope: 'row' }, clusterLink(copy.cluster)), h('td', mark(copy.state)), counters(copy.replicas), holds(copy)),
      notes(copy).map((note) => h('tr.note', h('td', { colspan: 8 }, h('p', note)))))),
    replicas && h('tfoot', h('tr', h('th', { scope: 'row', colspan: 2 }, 'Total'), counters(replicas), generation && h('td')))));
}

const notes = (copy) => [
  copy.state !== 'Healthy' && [copy.reason, copy.message].filter(Boolean).join(': '),
  copy.lastSeen && ['As last seen ', ago(copy.lastSeen), '; none of it counts as ready.'],
].filter(Boolean);

const retained = (workload) => [
  h('ul.entries', workload.retained.map(({ cluster, reason, message }) => h('li', { 'data-key': cluster },
    h('div', clusterLink(cluster), h('p', message)),
    h('small.trailing', reason)))),
  h('p.quiet', 'They are not updated, and do not count in the state. ', h('code', 'muster prune'), ' deletes them.'),
];

function source(workload) {
  const overrides = Map.groupBy(workload.copies.flatMap((copy) => (copy.overrides ?? []).map((name) => [name, copy.cluster])), ([name]) => name);
  return facts({
    Type: `${workload.kind} ${workload.apiVersion}`,
    Delivers: workload.delivers && `${workload.delivers.kind} ${workload.delivers.apiVersion}`,
    Generation: workload.generation,
    Policy: workload.policy,
    Overrides: overrides.size > 0 && [...overrides].map(([name, uses]) => h('div', name, h('small', uses.map(([, cluster]) => cluster).join(', ')))),
    'Judged by': workload.rule,
    Created: workload.created && ago(workload.created),
    'Left out': workload.omitted,
  });
}

function passedOver({ reason, count: size, clusters = [] }) {
  const unnamed = size - clusters.length;
  const names = [...clusters, unnamed > 0 && count(unnamed, clusters.length ? 'other' : 'cluster')].filter(Boolean);
  return h('li', h('b', names.join(', ')), ` ${reason}`);
}

function events(answer) {
  if (!answer) return h('p.quiet', 'Not read yet.');
  return [
    answer.error && h('p.quiet', `Not all events could be read: ${answer.error}`),
    !answer.error && !answer.events && h('p.quiet', 'None lately.'),
    h('ul.entries', answer.events?.map((event) => h('li',
      h('div', event.type === 'Warning' ? mark('Missing', event.reason) : h('b', event.reason), h('p', event.message)),
      h('small.trailing', event.cluster && `${event.cluster} · `, event.count > 1 && `${event.count}× · `, ago(event.time))))),
  ];
}
