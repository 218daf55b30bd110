// The view, the filters and the open panel live in the address.

export const route = () => Object.fromEntries(new URLSearchParams(location.search));

/** The present address with some parameters changed. An empty one is dropped. */
export function href(changes) {
  const query = new URLSearchParams(Object.entries({ ...route(), ...changes }).filter(([, value]) => value));
  return `?${query}`.replaceAll('%2F', '/').replaceAll('%2C', ',');
}

export const noLog = { log: '', container: '', run: '' };
export const noPanel = { workload: '', member: '', copy: '', ...noLog };
export const noFilters = { q: '', namespace: '', kind: '', state: '', cluster: '' };
export const workloadHref = (id, copy) => href({ ...noPanel, workload: id, copy });
export const clusterHref = (name) => href({ ...noPanel, member: name });

export function go(address, { replace = false } = {}) {
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Follows links, and rows that stand for one, without loading the page again. */
export function followLinks() {
  addEventListener('click', (event) => {
    const link = event.target.closest('a[href], [data-href]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link.dataset.href && !getSelection().isCollapsed) return;
    event.preventDefault();
    go(link.dataset.href ?? link.getAttribute('href'));
  });
}
