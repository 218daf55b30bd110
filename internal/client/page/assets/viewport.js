// Says which rows and columns of the grid are in view. Rows are as tall as their text, so each is measured once it is drawn.

// This many pixels and columns beyond the view are drawn too, so that most scrolling changes nothing.
const margin = 300;
const batch = 3;
const narrowestColumn = 82;

const heights = new Map();
let measuredAt;

/** On a phone a row is a card, with no columns. The style sheets have the same limit. */
export const phone = matchMedia('(width < 700px)');

/** How far the grid is scrolled, in coarse steps: the first pixel and the first column to draw. */
export function corner() {
  const sheet = document.querySelector('.grid');
  const first = sheet?.querySelector('.cluster');
  const top = -(sheet?.querySelector('tbody').getBoundingClientRect().top ?? 0);
  const left = first?.offsetWidth ? (sheet.scrollLeft - first.offsetLeft) / first.offsetWidth : 0;
  return [stepBefore(top, margin), stepBefore(left, batch)];
}

const stepBefore = (position, step) => Math.max(0, Math.floor(position / step) - 1) * step;

/** The rows to draw, the index of the first, and the height of those above and below. */
export function rowsInView(rows) {
  const heightOf = (row) => heights.get(row.id) ?? (phone.matches ? 80 : 46);
  const sum = (some) => some.reduce((total, row) => total + heightOf(row), 0);
  const [total, span] = [sum(rows), innerHeight + 3 * margin];
  const from = Math.min(corner()[0], total - span);
  let [first, end, y] = [0, 0, 0];
  for (; end < rows.length && y < from + span; end++) {
    y += heightOf(rows[end]);
    if (y <= from) first = end;
  }
  return { first, shown: rows.slice(first, end), above: sum(rows.slice(0, first)), below: total - y };
}

/** The columns to draw, and how many lie on either side. */
export function columnsInView(columns) {
  const length = Math.ceil(innerWidth / narrowestColumn) + 2 * batch;
  const before = Math.max(0, Math.min(corner()[1], columns.length - length));
  const shown = columns.slice(before, before + length);
  return { before, shown, after: columns.length - before - shown.length };
}

export function measureRows() {
  if (measuredAt !== innerWidth) heights.clear();
  measuredAt = innerWidth;
  for (const row of document.querySelectorAll('.grid tr[aria-rowindex]')) heights.set(row.dataset.key, row.getBoundingClientRect().height);
}

/** The grid scrolls by itself, or on a phone with the rest of the view. */
export function scrollRowsTo(top) {
  for (const scroller of document.querySelectorAll('main, main .sheet')) scroller.scrollTo({ top });
}
