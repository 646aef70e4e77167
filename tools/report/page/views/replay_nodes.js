// What has become of each of a job's positions, as the events of its story go by.

/** @typedef {'healthy' | 'back' | 'degraded' | 'empty' | 'covered' | 'vacant'} NodeState */

const DEGRADING = ['slow', 'link_down', 'flap', 'corruption'];
const TROUBLE_ENDS = ['healed', 'found', 'due', 'evict'];

export class Nodes {
  /** @param {number} count */
  constructor(count) {
    this.count = count;
    /** How many of the nodes that failed in each position are in repair. Spares fail too. */
    this.away = new Uint32Array(count);
    /** How many degraded parts and notices each has. */
    this.troubles = new Uint32Array(count);
    this.everHit = new Uint8Array(count);
    /** @type {Set<number>} */
    this.empty = new Set();
    this.inRepair = 0;
    this.repaired = 0;
  }

  /** @param {import('./replay_story.js').Event} event */
  follow({ kind, effect, nodes, repairedFrom }) {
    if (repairedFrom !== undefined) {
      this.away[repairedFrom]--;
      this.inRepair--;
      this.repaired++;
    }
    if (kind === 'trade') {
      this.empty.delete(nodes[0]);
      this.empty.add(nodes[1]);
    }
    for (const node of nodes) {
      if (kind === 'fault' || kind === 'notice') {
        if (this.empty.has(node)) continue;
        this.everHit[node] = 1;
        if (kind === 'notice' || DEGRADING.includes(effect)) this.troubles[node]++;
      } else if (TROUBLE_ENDS.includes(kind)) {
        this.troubles[node] = Math.max(this.troubles[node] - 1, 0);
      } else if (kind === 'repaired' || (kind === 'swap' && this.empty.has(node))) {
        this.empty.delete(node);
      } else if (kind === 'swap' || kind === 'vacant') {
        this.away[node]++;
        this.inRepair++;
        this.troubles[node] = 0;
        if (kind === 'vacant') this.empty.add(node);
      }
    }
  }

  /**
   * @param {number} node
   * @returns {NodeState}
   */
  stateOf(node) {
    if (this.away[node] > 0) return this.empty.has(node) ? 'vacant' : 'covered';
    if (this.empty.has(node)) return 'empty';
    if (this.troubles[node] > 0) return 'degraded';
    return this.everHit[node] ? 'back' : 'healthy';
  }
}
