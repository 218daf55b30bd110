// Fetches what the stream leaves out about the open workload.

import { fleet } from './fleet.js';

const retryInterval = 3000;

/** A resource is fetched again when its version changes, after a failure, and if it is polled, every so often. */
function resource(path, { polled }) {
  let held = {};
  return (parameters, version, changed) => {
    const query = String(new URLSearchParams(Object.entries({ ...parameters, group: fleet.about.grouped }).filter(([, value]) => value)));
    if (held.query !== query) {
      // A request that waits for a silent cluster must not use up the browser's few connections.
      held.request?.abort();
      held = { query, request: new AbortController() };
    }
    const mine = held;
    const isOld = (polled || mine.failed) && Date.now() - mine.answeredAt > retryInterval;
    if (!mine.busy && fleet.connection === 'live' && (mine.version !== version || isOld)) {
      Object.assign(mine, { busy: true, version });
      fetch(`${path}?${query}`, { signal: mine.request.signal }).then((response) => response.json())
        .then((value) => ({ value, failed: false }), () => ({ value: undefined, failed: true }))
        .then((outcome) => {
          Object.assign(mine, outcome, { busy: false, answeredAt: Date.now() });
          changed();
        });
    }
    // What is polled is news of the moment. An answer from an earlier visit, or from before a lost connection, is none.
    const isOutdated = polled && (fleet.connection !== 'live' || Date.now() - mine.answeredAt > 5 * retryInterval);
    return isOutdated ? undefined : mine.value;
  };
}

export const detailOf = resource('api/workload', { polled: false });
export const originOf = resource('api/origin', { polled: true });
export const eventsOf = resource('api/events', { polled: true });
export const copyOf = resource('api/copy', { polled: true });
export const logOf = resource('api/log', { polled: true });
