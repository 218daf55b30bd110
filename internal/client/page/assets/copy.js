// One copy in a workload's panel: its pods, a log if one is asked for, and its events.

import { copyOf, logOf } from './detail.js';
import { h } from './dom.js';
import { ago, count, eventList, mark, notRead, number } from './parts.js';
import { clusterHref, href, noLog, route } from './route.js';

export function copySection(id, copy, changed) {
  const { cluster } = copy;
  const read = copyOf({ id, cluster }, `${copy.state} ${copy.reason}`, changed);
  return h('section.copy', { 'data-key': 'copy' },
    h('h3', `In ${cluster}`, ' ', h('a', { href: clusterHref(cluster) }, 'About the cluster')),
    !read && notRead(),
    read?.notes?.map((note) => h('p.quiet', note)),
    read?.pods && h('ul.entries.pods', read.pods.map((pod) => podEntry(pod, cluster))),
    read?.morePods && h('p.quiet', `And ${count(read.morePods, 'more pod')}. Those that fail come first.`),
    route().log && logBox(id, cluster, changed),
    read?.events && [h('h4', 'Events'), eventList(read.events)]);
}

function podEntry(pod, cluster) {
  const isOpen = route().log === pod.name;
  const address = href({ ...noLog, copy: cluster, log: isOpen ? '' : pod.name });
  return h('li', { 'data-key': pod.name },
    h('div', pod.name, h('small', pod.failing ? mark('Degraded', pod.status) : pod.status, ` · ${pod.ready} ready`,
      pod.restarts > 0 && ` · ${count(pod.restarts, 'restart')}`, pod.node && ` · on ${pod.node}`, ' · created ', ago(pod.created)),
      pod.trouble && h('small', pod.trouble)),
    h('a.button.log-link', { href: address, 'aria-label': `${isOpen ? 'Hide the log' : 'Log'} of ${pod.name}`, 'aria-current': isOpen }, 'Log'));
}

let lastLog;

function logBox(id, cluster, changed) {
  const { log: pod, container, run } = route();
  const log = logOf({ id, cluster, pod, container, run }, '', changed);
  // The choices stay while the next log is read, and so does the focus.
  if (log?.containers) lastLog = { pod, ...log };
  const shown = lastLog?.pod === pod ? lastLog : undefined;
  const choice = (name, changes, isChosen) => h('a.button', { href: href(changes), 'aria-current': Boolean(log) && isChosen }, name);
  return h('div.log', { 'data-key': 'log' },
    h('h4', `Log of ${pod}`),
    h('p.choices', shown && [
      shown.containers.map((name) => choice(name, { container: name, run: '' }, name === shown.container)),
      h('span', choice('Latest run', { container: shown.container, run: 'latest' }, !shown.previous),
        choice('Previous run', { container: shown.container, run: 'previous' }, Boolean(shown.previous))),
    ]),
    h('pre', { tabindex: 0, role: 'log', 'aria-live': 'off' }, h('span', log?.lines?.join('\n'))),
    log ? h('p.quiet', [log.error ?? extent(log), log.note].filter(Boolean).join(' · ')) : notRead());
}

function extent({ lines, cut }) {
  if (!lines) return 'This run has printed nothing';
  return cut ? `The last ${number(lines.length)} lines; muster logs shows more` : count(lines.length, 'line');
}
