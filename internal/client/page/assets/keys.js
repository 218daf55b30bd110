// The keyboard: / searches, the arrows or j and k move between rows, and Escape closes the panel.

import { go, href, noPanel } from './route.js';

const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

export function followKeys() {
  addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key, target } = event;
    const isTyping = target.matches('select') || (target.matches('input') && key !== 'ArrowDown');
    if (key === 'Escape' && !document.getElementById('panel').hidden) go(href(noPanel));
    else if (isTyping) return;
    else if (key === '/') document.querySelector('input[type=search]')?.focus();
    else if (key in steps && !target.closest('#panel') && document.querySelector('main tbody a')) step(target, steps[key]);
    else return;
    event.preventDefault();
  });
}

function step(from, by) {
  const links = [...document.querySelectorAll('main tbody a')];
  const at = links.indexOf(from);
  const next = links[at < 0 ? 0 : at + by];
  next?.focus({ preventScroll: true });
  next?.closest('tr').scrollIntoView({ block: 'nearest' });
}
