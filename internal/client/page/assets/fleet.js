// The page's copy of the fleet, kept current by the server's stream.

import { route } from './route.js';

export const states = ['Degraded', 'Missing', 'Unknown', 'Progressing', 'Suspended', 'Healthy'];
export const worstFirst = (a, b) => states.indexOf(a.state) - states.indexOf(b.state);

// The server speaks twice a second, except while it waits for a hub that does not answer.
const silenceLimit = 10_000;
const retryDelay = 1000;

export const fleet = {
  /** 'connecting', 'live' or 'lost'. */
  connection: 'connecting',
  /** When the last message was made, by the hub's clock. */
  time: 0,
  about: {},
  /** Whether the stream was asked for applications. about.grouped says whether it has them. */
  askedForGroups: false,
  workloads: new Map(),
  clusters: new Map(),
  types: new Map(),
  applications: new Map(),
  /** Made from the maps: workloads worst first, and the sorted names of what they mention. */
  rows: [],
  columns: [],
  namespaces: [],
  kinds: [],
  /** The kinds that more than one API group has. */
  sharedKinds: new Set(),
};

/** Follows the stream for good. changed is told whether anything but the time is new. */
export function follow(changed) {
  let stream;
  let group;
  let timer;
  const next = (step, delay) => {
    clearTimeout(timer);
    timer = setTimeout(step, delay);
  };

  function connect() {
    let isFirst = true;
    group = route().group;
    stream = new EventSource(group ? 'api/stream?group' : 'api/stream');
    stream.onerror = lose;
    stream.onmessage = ({ data }) => {
      next(lose, silenceLimit);
      if (isFirst) forget(group);
      isFirst = false;
      changed(apply(JSON.parse(data)));
    };
    next(lose, silenceLimit);
  }

  function lose() {
    stream.close();
    next(connect, retryDelay);
    if (fleet.connection === 'lost') return;
    fleet.connection = 'lost';
    withdrawGoodNews();
    changed(true);
  }

  // A browser has only six connections to a server for all its tabs, so a hidden tab gives its own up.
  function restart() {
    stream?.close();
    clearTimeout(timer);
    fleet.connection = 'connecting';
    changed(true);
    if (!document.hidden) connect();
  }

  document.addEventListener('visibilitychange', restart);
  // Applications come on a stream of their own, since the server must watch every type to find them.
  addEventListener('popstate', () => {
    if (route().group === group || document.hidden) return;
    stream.close();
    connect();
  });
  restart();
}

/** A stream's first message has everything. */
function forget(group) {
  for (const table of [fleet.workloads, fleet.clusters, fleet.types, fleet.applications]) table.clear();
  fleet.askedForGroups = Boolean(group);
}

function apply({ time, about, ...tables }) {
  Object.assign(fleet, { connection: 'live', time: Date.parse(time), about: about ?? fleet.about });
  for (const [name, changes] of Object.entries(tables)) {
    for (const [id, item] of Object.entries(changes)) {
      if (item) fleet[name].set(id, Object.assign(item, { id }));
      else fleet[name].delete(id);
    }
  }
  const isNews = Boolean(about) || Object.keys(tables).length > 0;
  if (isNews) index();
  return isNews;
}

const sorted = (names) => [...new Set(names)].filter(Boolean).sort();

function index() {
  fleet.rows = [...fleet.workloads.values()].sort((a, b) => worstFirst(a, b) || (a.id < b.id ? -1 : 1));
  fleet.namespaces = sorted(fleet.rows.map((row) => row.namespace));
  fleet.kinds = sorted(fleet.rows.map((row) => row.kind));
  const byKind = [...Map.groupBy(fleet.rows, (row) => row.kind)];
  fleet.sharedKinds = new Set(byKind.filter(([, rows]) => rows.some((row) => row.group !== rows[0].group)).map(([kind]) => kind));
  // A user who may not list clusters still learns the names of those that hold a copy.
  const columns = new Set(fleet.clusters.keys());
  for (const row of fleet.rows) {
    for (const cell of row.cells) cell.clusters.forEach((name) => columns.add(name));
    retainedOf(row).forEach(([name]) => columns.add(name));
  }
  fleet.columns = sorted(columns);
}

/** Nothing reads Healthy on a page that has lost its connection. */
export function vouched(verdict) {
  if (fleet.connection === 'live' || verdict.state !== 'Healthy') return verdict;
  const message = 'was Healthy when this page lost its connection';
  return { ...verdict, state: 'Unknown', reason: 'Stale', message, since: undefined, ready: verdict.ready?.replace(/^\d+/, '?') };
}

function withdrawGoodNews() {
  for (const [id, row] of fleet.workloads) fleet.workloads.set(id, { ...vouched(row), cells: row.cells.map(vouched) });
  for (const [id, application] of fleet.applications) fleet.applications.set(id, vouched(application));
  for (const cluster of fleet.clusters.values()) {
    if (cluster.ready !== 'True') continue;
    Object.assign(cluster, { ready: 'Unknown', reason: 'Stale', message: 'was ready when this page lost its connection' });
  }
  index();
}

/** A row's retained copies, as pairs of cluster and reason. They have no state, and count in no total. */
export const retainedOf = (row) => Object.entries(row.retained ?? {});
export const whyRetained = (row, cluster) => retainedOf(row).find(([name]) => name === cluster)?.[1];

export const cellOf = (row, cluster) => row.cells.find((cell) => cell.clusters.includes(cluster));

/** The workloads that have a copy in a cluster, each cut down to that copy, worst first. */
export function rowsIn(cluster) {
  return fleet.rows.flatMap((row) => {
    const cell = cellOf(row, cluster);
    if (!cell) return [];
    const { state, reason, message, since, ready } = cell;
    return { ...row, state, reason, message, since, ready, cells: [{ ...cell, clusters: [cluster] }], retained: undefined };
  }).sort(worstFirst);
}
