// Workloads against clusters. Only the cells in view exist; spacers stand for the rest.

import { h } from './dom.js';
import { cellOf, whyRetained } from './fleet.js';
import { clusterHeading, headings, mark } from './parts.js';
import { route, workloadHref } from './route.js';

const rowHeight = 46;
const narrowestColumn = 82;
// Rows and columns are made a batch at a time, so that most scrolling changes nothing.
const batch = 3;

const batchBefore = (position) => Math.max(0, Math.floor(position / batch) - 1) * batch;

/** The first row and column to make, for how far the grid is scrolled. */
export function corner() {
  const sheet = document.querySelector('.grid');
  const first = sheet?.querySelector('.cluster');
  return [
    batchBefore((sheet?.scrollTop ?? 0) / rowHeight),
    batchBefore(first?.offsetWidth ? (sheet.scrollLeft - first.offsetLeft) / first.offsetWidth : 0),
  ];
}

/** The part of a list that fills a view of some size, and how much lies on either side. */
function windowOn(list, from, size) {
  const length = Math.ceil(size) + 2 * batch;
  const before = Math.max(0, Math.min(from, list.length - length));
  const shown = list.slice(before, before + length);
  return { before, shown, after: list.length - before - shown.length };
}

export function grid(allRows, allColumns) {
  const [top, left] = corner();
  const rows = windowOn(allRows, top, innerHeight / rowHeight);
  const columns = windowOn(allColumns, left, innerWidth / narrowestColumn);
  const spacer = (key, length) => h('tr', { 'aria-hidden': true, 'data-key': key, style: `height: ${length * rowHeight}px` });
  const longestName = Math.max(0, ...allColumns.map((name) => name.length));
  const style = `--row: ${rowHeight}px; --columns: ${allColumns.length}; --longest-name: ${longestName}`;
  const open = route().workload;
  return h('div.sheet.grid', { 'data-key': 'grid', style },
    h('table', { 'aria-label': 'Workloads by cluster', 'aria-rowcount': allRows.length + 1 },
      h('thead', h('tr', headings('Workload', 'State', 'Ready'), allColumns.map(clusterHeading), headings('Cause'))),
      h('tbody',
        spacer('above', rows.before),
        rows.shown.map((row, i) => gridRow(row, columns, { 'aria-rowindex': rows.before + i + 2, 'aria-current': row.id === open })),
        spacer('below', rows.after))));
}

function gridRow(row, columns, attributes) {
  const address = workloadHref(row.id);
  const spacer = (colspan) => colspan > 0 && h('td', { colspan });
  // The routine reasons for good news would bury the bad.
  const { reason, message } = row.state === 'Healthy' && row.reason !== 'NoPolicy' ? {} : row;
  return h('tr', { 'data-key': row.id, 'data-href': address, ...attributes },
    h('th', { scope: 'row', title: row.name }, h('a', { href: address }, row.name), h('small', row.namespace && `${row.namespace} · `, row.kind)),
    h('td', { title: reason }, mark(row.state), reason && h('small.reason', reason)),
    h('td', row.ready),
    spacer(columns.before), columns.shown.map((cluster) => gridCell(row, cluster)), spacer(columns.after),
    h('td.cause', { title: message }, h('p', message)));
}

function gridCell(row, cluster) {
  const cell = cellOf(row, cluster);
  if (!cell) return formerCell(whyRetained(row, cluster), cluster);
  const title = [`${cluster}: ${cell.state}`, cell.reason, cell.ready && `${cell.ready} ready`].filter(Boolean).join(', ');
  return h('td.cell', { title, 'aria-label': title, 'data-cluster': cluster }, mark(cell.state, cell.ready ?? ''));
}

function formerCell(reason, cluster) {
  if (!reason) return h('td.cell.vacant', { 'aria-label': 'no copy' });
  const title = `${cluster}: retained, ${reason}`;
  return h('td.cell', { title, 'aria-label': title, 'data-cluster': cluster }, h('span.retained', 'retained'));
}
