// Small pieces that several views share.

import { h } from './dom.js';
import { fleet } from './fleet.js';
import { clusterHref, href, noPanel } from './route.js';

/** A state's shape and colour, with a word. */
export const mark = (state, word = state) => h('span.mark', { 'data-state': state }, word);

export const number = (n) => n.toLocaleString('en');
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export function age(time) {
  const seconds = Math.max(0, (fleet.time - Date.parse(time)) / 1000);
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'm']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${Math.floor(seconds / size)}${unit}`;
}

const elapsed = (time) => h('time', { datetime: time, title: time }, age(time));
export const ago = (time) => h('span', elapsed(time), ' ago');
/** How long a state has lasted, if that is known. */
export const lasted = (since) => since && h('span.lasted', 'for ', elapsed(since));

/** What tells a workload from others of its name. */
export const whereabouts = ({ namespace, kind, group }) => [namespace, fleet.sharedKinds.has(kind) && group ? `${kind}.${group}` : kind]
  .filter(Boolean).join(' · ');

const readinessMarks = { True: ['Healthy', 'Ready'], False: ['Degraded', 'Not ready'], Unknown: ['Unknown'] };
export const readiness = (cluster) => (cluster.cordon && cluster.ready === 'True' ? mark('Suspended', cluster.cordon) : mark(...readinessMarks[cluster.ready]));

export const clusterLink = (name) => h('a', { href: clusterHref(name) }, name);

export function clusterHeading(name) {
  const cluster = fleet.clusters.get(name);
  return h('th.cluster', { scope: 'col', 'data-key': name }, clusterLink(name), cluster && h('small', readiness(cluster)));
}

export const headings = (...names) => names.map((name) => h('th', { scope: 'col' }, name));

/** A view with nothing to show, and what to do about it. */
export const empty = (title, advice, command) => h('div.empty', h('h2', title), h('p', advice), command && h('pre', command));

export const section = (title, ...content) => h('section', { 'data-key': title }, h('h3', title), content);

/** A list of names and values. Those without a value are left out. */
export const facts = (values) => h('dl', Object.entries(values).map(([name, value]) => value && [h('dt', name), h('dd', value)]));

export const panelHeading = (name, about) => h('header',
  h('div', h('small', about), h('h2', name)),
  h('a.close', { href: href(noPanel), 'aria-label': 'Close', title: 'Close (Esc)' }, '×'));

export const verdictBox = (state, heading, reason, message) => h('div.verdict', { 'data-state': state },
  h('p.headline', heading, reason && h('code', reason)),
  message && h('p', message));

export const notRead = () => h('p.quiet', fleet.connection === 'live' ? 'Reading…' : 'Not known while the page has no connection.');

export const eventList = (events) => h('ul.entries', events.map((event) => h('li',
  h('div', event.type === 'Warning' ? mark('Missing', event.reason) : h('b', event.reason), event.object && h('small', event.object), h('p', event.message)),
  h('small.trailing', event.cluster && `${event.cluster} · `, event.count > 1 && `${event.count}× · `, ago(event.time)))));
