// Puts the grid's rows under their applications.

import { fleet, worstFirst } from './fleet.js';
import { count } from './parts.js';

/** Returns the rows with a heading before those of each application: the worst first, and rows of none last. */
export function byApplication(rows, cluster) {
  const groups = [...Map.groupBy(rows, (row) => row.application ?? '')].map(([id, members]) => {
    const application = fleet.applications.get(id);
    const [name, namespace] = id.split(/\/(?=[^/]*$)/).reverse();
    const about = [namespace, application?.tool, count(members.length, 'object')].filter(Boolean).join(' · ');
    // An application's state is that of all its clusters, which a view of one must not show as its own.
    const { state, reason, message } = (!cluster && application) || {};
    const heading = { isGroup: true, id: `group ${id}`, name: name || 'In no application', about, state, reason, message };
    return { heading, members, isLoose: !id, state: state ?? members.toSorted(worstFirst)[0].state };
  });
  groups.sort((a, b) => a.isLoose - b.isLoose || worstFirst(a, b) || (a.heading.id < b.heading.id ? -1 : 1));
  return groups.flatMap(({ heading, members }) => [heading, ...members]);
}
