// The keyboard. The footer lists the keys.

import { go, href, noPanel } from './route.js';
import { scrollRowsTo } from './viewport.js';

const rowLinks = () => [...document.querySelectorAll('main tbody a')];
const press = (selector) => document.querySelector(selector)?.click();

/** redraw makes the rows that scrolling has brought into view. */
export function followKeys(redraw) {
  const jump = (top, index) => {
    scrollRowsTo(top);
    redraw();
    focusRow(rowLinks().at(index));
  };
  const amongRows = {
    ArrowDown: () => step(1), j: () => step(1), ArrowUp: () => step(-1), k: () => step(-1),
    Home: () => jump(0, 0), End: () => jump(1e9, -1),
  };
  const anywhere = { '/': search, a: () => press('.group-toggle'), l: () => press('#panel .log-link') };

  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key, target } = event;
    const isTyping = target.matches('select') || (target.matches('input') && key !== 'ArrowDown');
    if (key === 'Escape' && !document.getElementById('panel').hidden) go(href(noPanel));
    else if (isTyping) return;
    else if (key in anywhere) anywhere[key]();
    else if (key in amongRows && !target.closest('#panel') && rowLinks().length) amongRows[key]();
    else return;
    event.preventDefault();
  });
}

function search() {
  const field = () => document.querySelector('main:not([inert]) input[type=search]');
  if (!field()) go(href({ ...noPanel, view: '' }));
  field()?.focus();
}

function step(by) {
  const links = rowLinks();
  const at = links.indexOf(document.activeElement);
  focusRow(at < 0 ? links.find(isInView) ?? links[0] : links[at + by]);
}

function isInView(link) {
  const { x, y } = link.getBoundingClientRect();
  return link.contains(document.elementFromPoint(x + 1, y + 1));
}

function focusRow(link) {
  link?.focus({ preventScroll: true });
  link?.closest('th').scrollIntoView({ block: 'nearest' });
}
