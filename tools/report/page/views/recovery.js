// What a run saves and keeps, and how it gets going again after its failures.
import { card, figure, note } from '../lib/dom.js';
import { bytes, count, counted, percent, plain, seconds } from '../lib/format.js';
import { table } from '../lib/table.js';

/** @param {Schema.RunResult} run */
function tiersTable(run) {
  const tiers = run.tiers
    .map((tier, i) => ({ ...tier, path: `run.tiers.${i}` }))
    .filter((tier) => tier.written > 0);
  /** @typedef {(typeof tiers)[number]} Tier */
  const column = (
    /** @type {string} */ title,
    /** @type {'stall_s' | 'slowed_s' | 'write_s' | 'load_s' | `bytes_${'written' | 'kept_mean' | 'kept_peak'}`} */ key,
    /** @type {(value: number) => string} */ format,
  ) =>
    tiers.some((tier) => tier[key] > 0)
      ? [
          {
            title,
            cell: (/** @type {Tier} */ tier) => figure(`${tier.path}.${key}`, tier[key], format),
          },
        ]
      : [];
  return (
    tiers.length > 0 &&
    table('Checkpoint tiers', tiers, [
      { title: 'Tier', kind: 'prose', cell: (tier) => tier.name },
      {
        title: 'Every',
        cell: (tier) => (tier.interval_s ? seconds(tier.interval_s) : 'on notice'),
      },
      ...column('Stall', 'stall_s', seconds),
      ...column('Slows by', 'slowed_s', seconds),
      ...column('Write', 'write_s', seconds),
      ...column('Load', 'load_s', seconds),
      ...column('Written', 'bytes_written', bytes),
      ...column('Kept, mean', 'bytes_kept_mean', bytes),
      ...column('Kept at the end', 'bytes_kept_peak', bytes),
    ])
  );
}

/** @param {Schema.RunResult} run */
function recoveriesText({ recoveries }) {
  if (!recoveries) return undefined;
  const ways = /** @type {[number, string][]} */ ([
    [recoveries.by_replica, 'by replica'],
    [recoveries.from_peer, 'from a live peer'],
    [recoveries.from_checkpoint, 'from a checkpoint'],
    [recoveries.from_start, 'from the first step'],
  ]).filter(([times]) => times > 0);
  if (ways.length === 0) return undefined;
  const inProcess = recoveries.in_process > 0 ? `; ${plain(recoveries.in_process)} in process` : '';
  return `Recoveries: ${ways.map(([times, way]) => `${plain(times)} ${way}`).join(', ')}${inProcess}.`;
}

/** @param {Schema.RunResult} run */
function factsOf(run) {
  const { replicas, lemons, spares, least_replicas_that_fit: least } = run;
  return [
    recoveriesText(run),
    replicas &&
      `On average ${replicas.mean_running.toFixed(2)} of ${count(replicas.count)} replicas run, and ${percent(replicas.steps_kept)} of steps are kept. Rejoining takes ${seconds(replicas.peer_copy_s)}.`,
    least !== undefined && `The job fits in memory on no fewer than ${counted(least, 'replica')}.`,
    lemons?.nodes &&
      `Lemons: ${count(lemons.nodes)}, with ${plain(lemons.extra_faults)} further faults.`,
    lemons && `Nodes quarantined: ${plain(lemons.quarantined)}.`,
    spares.block_nodes !== undefined &&
      `Beside the pool, ${count(spares.in_racks ?? 0)} spares help only their own rack. Moves of a ${count(spares.block_nodes)}-node block: ${plain(spares.block_moves ?? 0)}.`,
  ].filter((fact) => typeof fact === 'string');
}

/** @param {Schema.RunResult | undefined} run */
export function recoveryView(run) {
  if (!run) return undefined;
  const [tiers, facts] = [tiersTable(run), factsOf(run)];
  if (!tiers && facts.length === 0) return undefined;
  return card(
    {
      name: 'Recovery',
      title: 'Saving and recovering',
      lead: run.replications > 1 ? `Means over ${count(run.replications)} runs.` : 'In this run.',
    },
    tiers,
    ...facts.map((fact) => note(fact)),
  );
}
