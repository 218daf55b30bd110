// Draws the page from the fleet and the address, whenever either changes.

import { clusterPanel, clustersView } from './clusters.js';
import { patch } from './dom.js';
import { fleet, follow } from './fleet.js';
import { corner } from './grid.js';
import { header, notices } from './header.js';
import { followKeys } from './keys.js';
import { followLinks, go, href, route } from './route.js';
import { typesView } from './types.js';
import { workloadPanel } from './workload.js';
import { workloadsView } from './workloads.js';

const views = new Map([['clusters', clustersView], ['types', typesView]]);
const main = document.getElementById('main');
const panel = document.getElementById('panel');

let drawnFrom;
let opened;
let opener;

function draw() {
  document.title = ['muster', fleet.about.title].filter(Boolean).join(' · ');
  document.body.dataset.connection = fleet.connection;
  patch(document.getElementById('header'), header());
  patch(document.getElementById('notices'), notices());
  if (!fleet.time) return;
  drawMain();
  drawPanel();
}

function drawMain() {
  const now = route();
  drawnFrom = corner().join();
  patch(main, (views.get(now.view) ?? workloadsView)());
  for (const control of main.querySelectorAll('[name]')) {
    const value = now[control.name] ?? '';
    if (control.value !== value) control.value = value;
  }
}

function drawPanel() {
  const { workload, member } = route();
  const subject = workload ?? member;
  panel.hidden = !subject;
  patch(panel, workload ? workloadPanel(workload, drawPanel) : member && clusterPanel(member));
  if (subject === opened) return;
  opened = subject;
  if (main.contains(document.activeElement)) opener = document.activeElement;
  (subject ? panel : opener)?.focus({ preventScroll: true });
  panel.scrollTop = 0;
}

/** Ages move on even when nothing else does. */
function tick() {
  if (route().view === 'clusters') drawMain();
  drawPanel();
}

main.addEventListener('input', ({ target }) => {
  main.querySelector('.grid')?.scrollTo({ top: 0 });
  go(href({ [target.name]: target.value }), { replace: target.name === 'q' });
});
main.addEventListener('scroll', () => corner().join() !== drawnFrom && drawMain(), { capture: true });
addEventListener('popstate', draw);
addEventListener('resize', draw);
followLinks();
followKeys();
follow((isNews) => (isNews ? draw() : tick()));
