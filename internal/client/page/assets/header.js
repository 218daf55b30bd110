// The top of every view: where the page is, and whether it can be believed.

import { h } from './dom.js';
import { fleet } from './fleet.js';
import { count, mark, number } from './parts.js';
import { href, noPanel, route } from './route.js';

export function header() {
  const { title, namespace } = fleet.about;
  const tab = (view, name, size) => h('a', { href: href({ ...noPanel, view }), 'aria-current': (route().view ?? '') === view && 'page' },
    name, h('small', number(size)));
  return [
    h('h1', h('img', { src: 'assets/logo.svg', alt: '' }), 'muster'),
    h('nav', tab('', 'Workloads', fleet.rows.length), tab('clusters', 'Clusters', fleet.columns.length), tab('types', 'Types', fleet.types.size)),
    h('span.source', title, namespace && ` · namespace ${namespace}`),
    h('span.connection', connection()),
  ];
}

function connection() {
  if (fleet.connection === 'connecting') return mark('Progressing', 'Connecting');
  if (fleet.connection === 'lost') return mark('Degraded', 'Disconnected');
  return fleet.about.stale ? mark('Missing', 'Stale') : mark('Healthy', 'Live');
}

export function notices() {
  const { stale, warnings } = fleet.about;
  const notice = (state, heading, ...text) => h('p.notice', { 'data-state': state }, mark(state, heading), ' ', text);
  if (fleet.connection === 'lost') {
    return notice('Degraded', 'This page has lost its connection.',
      fleet.time > 0 && `It shows the fleet as of ${new Date(fleet.time).toLocaleTimeString()}, with Unknown for Healthy. `,
      'It keeps trying. If ', h('code', 'muster ui'), ' has stopped, start it again and open the new address.');
  }
  return [
    stale && notice('Missing', 'This is out of date:', `${stale}. What was Healthy reads Unknown.`),
    warnings && h('details.notice', h('summary', `Not everything could be read: ${count(warnings.length, 'warning')}`),
      h('ul', warnings.map((warning) => h('li', warning)))),
  ];
}
