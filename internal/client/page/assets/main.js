// Draws the page from the fleet and the address, whenever either changes.

import { clusterPanel, clustersView } from './clusters.js';
import { patch } from './dom.js';
import { fleet, follow } from './fleet.js';
import { header, notices } from './header.js';
import { followKeys } from './keys.js';
import { age } from './parts.js';
import { followLinks, go, href, route } from './route.js';
import { typesView } from './types.js';
import { corner, measureRows, scrollRowsTo } from './viewport.js';
import { workloadPanel } from './workload.js';
import { workloadsView } from './workloads.js';

const views = new Map([['clusters', clustersView], ['types', typesView]]);
const main = document.getElementById('main');
const panel = document.getElementById('panel');
// The panel then covers the view, which keeps its layout and so its place in a long grid.
const narrow = matchMedia('(width < 1100px)');

let drawnFrom;
let opened = {};

function draw() {
  document.title = ['muster', fleet.about.title].filter(Boolean).join(' · ');
  document.body.dataset.connection = fleet.connection;
  patch(document.getElementById('header'), header());
  patch(document.getElementById('notices'), notices());
  if (!fleet.time) return;
  const { workload, member, copy, log } = route();
  const subject = workload ?? member;
  panel.hidden = !subject;
  main.inert = Boolean(subject) && narrow.matches;
  drawMain();
  drawPanel();
  moveFocus({ subject, copy, log });
}

function drawMain() {
  const now = route();
  const hadFocus = main.contains(document.activeElement);
  drawnFrom = corner().join();
  patch(main, (views.get(now.view) ?? workloadsView)());
  measureRows();
  for (const control of main.querySelectorAll('[name]')) {
    const value = now[control.name] ?? '';
    if (control.value !== value) control.value = value;
  }
  if (hadFocus && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
}

function drawPanel() {
  const { workload, member } = route();
  const hadFocus = panel.contains(document.activeElement);
  patch(panel, workload ? workloadPanel(workload, drawPanel) : member && clusterPanel(member));
  if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}

/** Takes the focus to a panel or a part of one that has opened, and from a closed panel back to its row. */
function moveFocus(now) {
  const before = opened;
  opened = now;
  if (now.subject !== before.subject) {
    const row = main.querySelector(`[data-key="${CSS.escape(before.subject)}"] a`);
    (now.subject ? panel : row ?? main).focus({ preventScroll: true });
    panel.scrollTop = 0;
  } else if (now.log && now.log !== before.log) {
    panel.querySelector('.log pre')?.focus();
  } else if (now.copy !== before.copy) {
    panel.querySelector('.copy h3')?.scrollIntoView({ block: 'nearest' });
  }
}

/** Ages move on even when nothing else does. */
function tick() {
  for (const time of main.querySelectorAll('time')) time.firstChild.data = age(time.dateTime);
  drawPanel();
}

main.addEventListener('input', ({ target }) => {
  scrollRowsTo(0);
  go(href({ [target.name]: target.value }), { replace: target.name === 'q' });
});
main.addEventListener('scroll', () => corner().join() !== drawnFrom && drawMain(), { capture: true });
addEventListener('popstate', draw);
addEventListener('resize', draw);
followLinks();
followKeys(drawMain);
follow((isNews) => (isNews ? draw() : tick()));
