// Workloads against clusters. Only the cells in view exist; spacers stand for the rest.

import { h } from './dom.js';
import { cellOf, retainedOf, whyRetained, worstFirst } from './fleet.js';
import { clusterHeading, count, headings, lasted, mark, whereabouts } from './parts.js';
import { route, workloadHref } from './route.js';
import { columnsInView, phone, rowsInView } from './viewport.js';

// A card names up to this many clusters one by one.
const fewClusters = 6;

const longest = (names) => names.reduce((length, name) => Math.max(length, name.length), 0);

/** An entry of allRows is a workload, or the heading of a group of them. */
export function grid(allRows, allColumns) {
  const rows = rowsInView(allRows);
  const columns = columnsInView(allColumns);
  const cells = phone.matches ? (row) => cardCells(row, allColumns) : (row) => gridCells(row, columns);
  const spacer = (key, height) => h('tr.spacer', { 'aria-hidden': true, 'data-key': key, style: `height: ${height}px` });
  const style = `--columns: ${allColumns.length}; --longest-cluster: ${longest(allColumns)}; --longest-name: ${longest(allRows.map((row) => row.name))}`;
  return h('div.sheet.grid.cards', { 'data-key': 'grid', style },
    h('table', { 'aria-label': 'Workloads by cluster', 'aria-rowcount': allRows.length + 1 },
      h('thead', h('tr', headings('Workload', 'State', 'Ready'), allColumns.map(clusterHeading), headings('Cause'))),
      h('tbody',
        spacer('above', rows.above),
        rows.shown.map((row, i) => {
          const attributes = { 'data-key': row.id, 'aria-rowindex': rows.first + i + 2 };
          return row.isGroup ? groupRow(row, allColumns, attributes) : workloadRow(row, cells(row), attributes);
        }),
        spacer('below', rows.below))));
}

/** What a row says besides its state. The routine reasons for good news would bury the bad. */
export const causeOf = (row) => (row.state === 'Healthy' && row.reason !== 'NoPolicy' ? {} : row);

function stateCell(row) {
  const { reason } = causeOf(row);
  return h('td.state', mark(row.state), ' ', lasted(row.since), ' ', reason && h('small.reason', reason));
}

function causeCell(row) {
  const { message } = causeOf(row);
  return h('td.cause', { title: message }, message && h('p', message));
}

function workloadRow(row, cells, attributes) {
  const address = workloadHref(row.id);
  return h('tr', { ...attributes, 'data-href': address, 'aria-current': row.id === route().workload },
    h('th', { scope: 'row' }, h('a', { href: address }, row.name), h('small', whereabouts(row))),
    stateCell(row), h('td.ready', row.ready), cells, causeCell(row));
}

const groupRow = (group, columns, attributes) => h('tr.group', attributes,
  h('th', { scope: 'rowgroup' }, group.name, h('small', group.about)),
  group.state ? stateCell(group) : h('td.state'),
  h('td.cause', { colspan: columns.length + 1, title: causeOf(group).message }, causeOf(group).message && h('p', group.message)),
  h('td'));

function gridCells(row, { before, shown, after }) {
  const spacer = (colspan) => colspan > 0 && h('td', { colspan });
  return [spacer(before), shown.map((cluster) => gridCell(row, cluster)), spacer(after)];
}

function gridCell(row, cluster) {
  const [cell, reason] = [cellOf(row, cluster), whyRetained(row, cluster)];
  if (cell) return copyCell(row, cell, [cluster], cell.ready ?? '');
  return reason ? retainedCell(cluster, reason, 'retained') : h('td.cell.vacant', { 'aria-label': 'no copy' });
}

/** A card has no headings above it, so its cells name their clusters. Among many, like ones share a cell. */
function cardCells(row, columns) {
  const cells = row.cells.map((cell) => ({ ...cell, clusters: cell.clusters.filter((name) => columns.includes(name)) }));
  const isFew = cells.flatMap((cell) => cell.clusters).length <= fewClusters;
  const alike = Map.groupBy(cells.sort(worstFirst).flatMap((cell) => cell.clusters.map((cluster) => ({ ...cell, cluster }))),
    (copy) => (isFew ? copy.cluster : [copy.state, copy.reason, copy.ready].join()));
  return [
    [...alike.values()].map((copies) => {
      const name = copies.length === 1 ? copies[0].cluster : count(copies.length, 'cluster');
      return copyCell(row, copies[0], copies.map((copy) => copy.cluster), `${name} ${copies[0].ready ?? ''}`);
    }),
    retainedOf(row).map(([cluster, reason]) => columns.includes(cluster) && retainedCell(cluster, reason, `${cluster} retained`)),
  ];
}

function copyCell(row, cell, clusters, text) {
  const label = [`${clusters.join(', ')}: ${cell.state}`, cell.reason, cell.ready && `${cell.ready} ready`].filter(Boolean).join(', ');
  const title = [label, cell.message].filter(Boolean).join('\n');
  return h('td.cell', { title, 'aria-label': label, 'data-cluster': clusters[0], 'data-href': workloadHref(row.id, clusters[0]) },
    mark(cell.state, text));
}

function retainedCell(cluster, reason, text) {
  const title = `${cluster}: retained, ${reason}`;
  return h('td.cell', { title, 'aria-label': title, 'data-cluster': cluster }, h('span.retained', text));
}
