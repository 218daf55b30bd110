// The stages of a workload's rollout.

import { h } from './dom.js';
import { mark } from './parts.js';

const stageMarks = {
  Pending: ['Suspended', 'Pending'],
  AwaitingApproval: ['Suspended', 'Awaiting approval'],
  Updating: ['Progressing', 'Updating'],
  Soaking: ['Progressing', 'Soaking'],
  Passed: ['Healthy', 'Passed'],
  Failed: ['Degraded', 'Failed'],
};

export function rollout({ revision, phase, paused, lastGood, policy, failure, stages = [] }) {
  return [
    h('p', `Revision ${revision} is `, h('b', phase), paused && ', and paused', '.',
      lastGood && lastGood !== revision && ` The last good one is ${lastGood}.`, policy && h('small', `RolloutPolicy ${policy}`)),
    failure && h('p.quiet', [failure.cluster, failure.reason, failure.message].filter(Boolean).join(': ')),
    h('ol.stages', stages.map(stage)),
  ];
}

function stage({ name, state, clusters = [], soak, soaked = '0s' }) {
  const [tint, word] = stageMarks[state];
  return h('li', { 'data-state': tint }, h('b', name), mark(tint, word),
    state === 'Soaking' && h('small', `${soaked} of ${soak}`), h('small', clusters.join(', ') || 'no clusters'));
}
