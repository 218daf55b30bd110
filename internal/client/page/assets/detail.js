// Fetches what the stream leaves out about the open workload: its copies in full, and its events.

import { fleet } from './fleet.js';

const retryInterval = 3000;

/** A resource is fetched again when its version changes, after a failure, and if it is polled, every so often. */
function resource(path, { polled }) {
  let held = {};
  return (id, version, changed) => {
    if (held.id !== id) held = { id };
    const mine = held;
    const isOld = (polled || mine.failed) && Date.now() - mine.askedAt > retryInterval;
    if (!mine.busy && fleet.connection === 'live' && (mine.version !== version || isOld)) {
      Object.assign(mine, { busy: true, version, askedAt: Date.now() });
      fetch(`${path}?${new URLSearchParams({ id })}`).then((response) => response.json())
        .then((value) => ({ value, failed: false }), () => ({ value: undefined, failed: true }))
        .then((outcome) => {
          Object.assign(mine, outcome, { busy: false });
          changed();
        });
    }
    return mine.value;
  };
}

export const detailOf = resource('api/workload', { polled: false });
export const eventsOf = resource('api/events', { polled: true });
