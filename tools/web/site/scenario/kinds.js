// The three kinds of scenario, and what the site offers for each.

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {import('../work/work.js').Command[]} commands
 * @property {string[]} objectives The figures that a sweep or a comparison may rank by.
 * @property {(scenario: any) => {sweep: string, compare: string}} variations What those start with.
 * @property {(scenario: any) => [heading: string, settings: Setting[]][]} settings
 * @typedef {[key: string, label: string] | false | undefined} Setting
 */

/**
 * Of alternatives such as `nodes` and `accelerators`, the one that is in use, or else the first.
 * @param {any} section
 * @param {string} path
 * @param {Record<string, string>} labels By key.
 * @returns {Setting}
 */
function oneOf(section, path, labels) {
  const names = Object.keys(labels);
  const name = names.find((other) => section?.[other] !== undefined) ?? names[0];
  return [`${path}.${name}`, labels[name]];
}

/**
 * @param {any} scenario
 * @returns {[string, Setting[]]}
 */
function clusterSettings({ cluster }) {
  return [
    'Cluster',
    [
      ['cluster.accelerator', 'Accelerator'],
      oneOf(cluster, 'cluster', { nodes: 'Nodes', accelerators: 'Accelerators' }),
      ['cluster.fabric.kind', 'Network'],
      ['cluster.nic.bandwidth', 'NIC bandwidth'],
      ['cluster.fabric.oversubscription', 'Oversubscription'],
      ['cluster.fabric.routing', 'Routing'],
    ],
  ];
}

/**
 * @param {boolean} saves
 * @returns {[string, Setting[]]}
 */
function failureSettings(saves) {
  return [
    'Failures',
    [
      ['failures', 'Failure rates'],
      ['recovery.spare_nodes', 'Spare nodes'],
      saves && ['checkpoint.interval', 'Checkpoint interval'],
      saves && ['checkpoint.mode', 'Checkpoint mode'],
      ['seed', 'Seed'],
    ],
  ];
}

/**
 * @param {any} job
 * @returns {Setting[]}
 */
function jobSettings(job) {
  const length = oneOf(job, 'job', { tokens: 'Tokens', steps: 'Steps', duration: 'Duration' });
  if (job?.step_time) return [['job.step_time', 'Step time'], length];
  if (job?.chakra) return [length];
  const isModel = !job?.synthetic;
  return [
    isModel && ['job.model', 'Model'],
    isModel && ['job.sequence_length', 'Sequence length'],
    !isModel && ['job.synthetic.forward', 'Forward pass'],
    !isModel && ['job.synthetic.backward', 'Backward pass'],
    oneOf(job, 'job', { global_batch: 'Global batch', microbatches: 'Microbatches' }),
    isModel ? length : oneOf(job, 'job', { steps: 'Steps', duration: 'Duration' }),
    isModel && ['job.parallelism.tensor', 'Tensor parallel'],
    ['job.parallelism.pipeline', 'Pipeline stages'],
    job?.model?.experts > 0 && ['job.parallelism.expert', 'Expert parallel'],
    isModel && ['job.parallelism.context', 'Context parallel'],
    ['job.parallelism.virtual_stages', 'Virtual stages'],
    ['job.schedule', 'Schedule'],
    isModel && ['job.parallelism.zero', 'ZeRO stage'],
    isModel && ['job.recompute', 'Recomputation'],
    isModel && ['job.precision', 'Precision'],
  ];
}

/**
 * @param {any} serving
 * @returns {[string, Setting[]][]}
 */
function serviceSettings({ synthetic, load, model }) {
  const hasLengths = !synthetic && !load?.trace;
  /** @type {Setting[]} */
  const engine = synthetic
    ? [
        ['serving.synthetic.service_time', 'Service time'],
        ['serving.synthetic.distribution', 'Its distribution'],
      ]
    : [
        ['serving.model', 'Model'],
        ['serving.engine', 'Engine'],
        ['serving.precision', 'Precision'],
        ['serving.parallelism.tensor', 'Tensor parallel'],
        model?.experts > 0 && ['serving.parallelism.expert', 'Expert parallel'],
        ['serving.max_batch', 'Largest batch'],
      ];
  return [
    ['Service', [...engine, ['serving.replicas', 'Replicas'], ['serving.router', 'Router']]],
    [
      'Load and limits',
      [
        load?.trace
          ? ['serving.load.speedup', 'Speed-up of the trace']
          : oneOf(load, 'serving.load', { rate: 'Rate of requests', concurrency: 'Clients' }),
        oneOf(load, 'serving.load', { requests: 'Requests', duration: 'Duration' }),
        hasLengths && ['serving.load.input_tokens.mean', 'Tokens in'],
        hasLengths && ['serving.load.output_tokens.mean', 'Tokens out'],
        !synthetic && ['serving.slo.ttft', 'First token within'],
        !synthetic && ['serving.slo.tpot', 'Each token within'],
        synthetic && ['serving.slo.latency', 'Latency within'],
      ],
    ],
  ];
}

/** @satisfies {Record<string, Kind>} */
export const KINDS = {
  training: {
    title: 'Training',
    commands: ['run', 'replay', 'sweep', 'plan', 'compare', 'collective'],
    objectives: ['time', 'step_time', 'goodput', 'mfu', 'cost', 'energy', 'memory', 'bubble'],
    variations: ({ job }) =>
      job?.step_time
        ? { sweep: 'checkpoint.interval=15min..8h', compare: 'checkpoint.interval=1h,young_daly' }
        : {
            sweep: 'cluster.nic.bandwidth=100Gb/s..800Gb/s',
            compare: 'cluster.nic.bandwidth=100Gb/s,400Gb/s',
          },
    settings: (scenario) => [
      clusterSettings(scenario),
      ['Job', jobSettings(scenario.job)],
      failureSettings(true),
    ],
  },
  serving: {
    title: 'Serving',
    commands: ['run', 'sweep', 'plan', 'compare'],
    objectives: ['unit_cost', 'latency_p99', 'ttft_p99', 'tpot_p99', 'attainment', 'capacity'],
    variations: ({ serving }) =>
      serving?.synthetic
        ? {
            sweep: 'serving.load.burstiness=0,1,2',
            compare: 'serving.synthetic.distribution=exponential,fixed',
          }
        : { sweep: 'serving.max_batch=16..256', compare: 'serving.engine=vllm,sglang' },
    settings: (scenario) => [
      clusterSettings(scenario),
      ...serviceSettings(scenario.serving),
      failureSettings(false),
    ],
  },
  sharing: {
    title: 'Sharing a cluster',
    commands: ['run', 'replay', 'sweep', 'compare'],
    objectives: ['wait', 'wait_p99', 'utilisation', 'goodput', 'makespan', 'cost'],
    variations: () => ({
      sweep: 'scheduler.policy=fifo,shortest_first,easy',
      compare: 'scheduler.policy=fifo,easy',
    }),
    settings: (scenario) => [
      clusterSettings(scenario),
      [
        'Scheduler',
        [
          ['scheduler.policy', 'Policy'],
          ['scheduler.placement', 'Placement'],
          ['scheduler.preemption.when', 'Preemption'],
          scenario.job_trace && ['job_trace.speedup', 'Speed-up of the trace'],
        ],
      ],
      failureSettings(true),
    ],
  },
};

/**
 * @param {any} scenario As `check --json` prints it.
 * @returns {Kind}
 */
export function kindOf(scenario) {
  if (scenario?.jobs?.length > 0 || scenario?.job_trace) return KINDS.sharing;
  return scenario?.serving ? KINDS.serving : KINDS.training;
}

/**
 * The commands that have something to work on. The page of `run` holds a replay too.
 * @param {any} scenario
 */
export function commandsFor(scenario) {
  const { trace, example_trace: example } = scenario?.failures ?? {};
  /** @type {Partial<Record<import('../work/work.js').Command, unknown>>} */
  const needs = {
    replay: trace ?? example ?? false,
    plan: scenario?.job?.model ?? scenario?.serving?.model ?? false,
  };
  return kindOf(scenario).commands.filter((command) => needs[command] !== false);
}
