// One workload's panel.

import { copySection } from './copy.js';
import { detailOf, eventsOf, originOf } from './detail.js';
import { h } from './dom.js';
import { cellOf, fleet, vouched, worstFirst } from './fleet.js';
import { ago, clusterLink, count, empty, eventList, facts, headings, lasted, mark, notRead, panelHeading, section, verdictBox, whereabouts } from './parts.js';
import { rollout } from './rollout.js';
import { href, noLog, route } from './route.js';

export function workloadPanel(id, changed) {
  const row = fleet.workloads.get(id);
  if (!row) return [panelHeading(id, 'Workload'), empty('No such workload now', 'It does not exist, or this page does not cover it. It will show here if it appears.')];
  const detail = detailOf({ id }, `${row.version} ${fleet.columns}`, changed);
  return [panelHeading(row.name, whereabouts(row)), verdict(row, detail), detail && story(id, row, detail, changed)];
}

/** Under a filter by cluster, that cluster's state comes first. */
function verdict(row, detail) {
  const { cluster } = route();
  const cell = cellOf(row, cluster);
  if (!cell) return verdictBox(row.state, [mark(row.state), lasted(row.since)], row.reason, row.message);
  const copy = detail?.copies.find((other) => other.cluster === cluster && other.state === cell.state);
  return [
    verdictBox(cell.state, [mark(cell.state, `${cell.state} in ${cluster}`), lasted(cell.since ?? copy?.since)], cell.reason, cell.message),
    row.state !== cell.state && h('p.overall.quiet', 'All its clusters together: ', mark(row.state)),
  ];
}

function story(id, row, detail, changed) {
  const all = detail.copies.map(vouched).sort(worstFirst);
  const named = (cluster) => all.find((copy) => copy.cluster === cluster);
  const chosen = named(route().copy) ?? named(route().cluster) ?? all[0];
  const origin = originOf({ id }, row.version, changed);
  return [
    chosen && [section('Clusters', copies(detail, all, chosen, row.ready)), copySection(id, chosen, changed)],
    detail.retained && section('Retained copies', retained(detail)),
    detail.rollout && section('Rollout', rollout(detail.rollout)),
    detail.history && section('History', h('ul.entries', detail.history.map(change))),
    section('Source', source(detail, origin)),
    detail.passedOver && section('Passed over', h('ul.sentences', detail.passedOver.map(passedOver))),
    section('Recent events', events(eventsOf({ id }, row.version, changed))),
  ];
}

function copies({ replicas, generation }, all, chosen, isCounted) {
  const counters = (r, isSilent) => {
    const values = r ? [r.desired, r.current, `${isSilent ? '?' : r.ready}/${r.desired}`, r.upToDate, isSilent ? '?' : r.available] : Array(5).fill('–');
    return isCounted && values.map((value, i) => h('td.counter', { 'data-name': counterNames[i] }, value));
  };
  const holds = (copy) => generation && h('td.counter', { 'data-name': 'Gen.' },
    copy.generation ?? '–', copy.generation < generation && h('span.quiet', ` of ${generation}`));
  const choose = (copy) => h('a', { href: href({ ...noLog, copy: copy.cluster }), 'aria-current': copy === chosen }, copy.cluster);
  return h('div.copies', h('table',
    h('thead', h('tr', headings('Cluster', 'State'), isCounted && headings(...counterNames),
      generation && h('th', { scope: 'col', title: 'The generation that the cluster holds' }, 'Gen.'))),
    all.map((copy) => h(copy.lastSeen ? 'tbody.silent' : 'tbody', { 'data-key': copy.cluster },
      h('tr', h('th', { scope: 'row' }, choose(copy)), h('td.state', mark(copy.state), ' ', lasted(copy.since)),
        counters(copy.replicas, copy.lastSeen || copy.reason === 'Stale'), holds(copy)),
      notes(copy).map((note) => h('tr.note', h('td', { colspan: 8 }, h('p', note)))))),
    isCounted && h('tfoot', h('tr', h('th', { scope: 'row', colspan: 2 }, 'Total'), counters(replicas, fleet.connection !== 'live' || fleet.about.stale), generation && h('td')))));
}

const counterNames = ['Desired', 'Current', 'Ready', 'Up-to-date', 'Available'];

const notes = (copy) => [
  copy.state !== 'Healthy' && [copy.reason, copy.message].filter(Boolean).join(': '),
  copy.lastSeen && ['Last seen ', ago(copy.lastSeen), copy.replicas && `, with ${copy.replicas.ready} of ${copy.replicas.desired} ready`, '.'],
].filter(Boolean);

const retained = (workload) => [
  h('ul.entries', workload.retained.map(({ cluster, reason, message }) => h('li', { 'data-key': cluster },
    h('div', clusterLink(cluster), h('p', message)),
    h('small.trailing', reason)))),
  h('p.quiet', 'They are not updated, and do not count in the state. ', h('code', 'muster prune'), ' deletes them.'),
];

function change({ time, state, reason, message, clusters = [], more, generation, revision }) {
  const where = clusters.length > 0 && ` in ${clusters.join(', ')}${more ? ` and ${more} more` : ''}`;
  return h('li',
    h('div', mark(state), where, reason && h('span.quiet', ` · ${reason}`), message && h('p', message)),
    h('small.trailing', ago(time), generation && h('div', `generation ${generation}`), revision && h('div', h('code', revision))));
}

function source(workload, origin) {
  const override = ({ source: name, clusters, changes = [] }) => h('div', name, h('small', `in ${clusters.join(', ')}`),
    changes.map((text) => h('small', text)));
  return [
    facts({
      Type: `${workload.kind} ${workload.apiVersion}`,
      Delivers: workload.delivers && `${workload.delivers.kind} ${workload.delivers.apiVersion}`,
      Generation: workload.generation,
      Application: workload.application?.name,
      Policy: workload.policy,
      Placement: origin?.placement?.map((sentence) => h('div', sentence)),
      Overrides: origin?.overrides?.map(override),
      'Judged by': workload.rule,
      Created: workload.created && ago(workload.created),
      'Left out': workload.omitted,
    }),
    origin?.notes?.map((note) => h('p.quiet', note)),
  ];
}

function passedOver({ reason, count: size, clusters = [] }) {
  const unnamed = size - clusters.length;
  const names = [...clusters, unnamed > 0 && count(unnamed, clusters.length ? 'other' : 'cluster')].filter(Boolean);
  return h('li', h('b', names.join(', ')), ` ${reason}`);
}

function events(answer) {
  if (!answer) return notRead();
  return [
    answer.error && h('p.quiet', `Not all events could be read: ${answer.error}`),
    answer.events ? eventList(answer.events) : !answer.error && h('p.quiet', 'None lately.'),
  ];
}
