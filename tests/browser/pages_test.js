// The kinds of page that the lessons do not show, in headless Chromium. Run by .ci/checks/browser.
import { test } from 'node:test';
import { checkPage } from './check_page.js';
import { withReport } from './reports.js';

const RUN_FIGURES = ['step.time_s', 'run.wall_time_s.mean', 'run.goodput.mean', 'cost.dollars'];
const RUN_SECTIONS =
  'losses timeline fabric memory fleet-law checkpoints finish replay power causes cost scenario';

// A command, some of the figures that its page must show, and its sections.
const PAGES = [
  [
    'run llama3-405b-16k',
    [
      ...RUN_FIGURES,
      'run.forecast.wall_time_s.p95',
      'cost.forecast.dollars.p95',
      'run.wall_time_s.p95',
      'run.daly.interval_s',
      'step.fleet_law.sync_s',
      'memory.peak_bytes',
      'memory.reserved_bytes',
    ],
    RUN_SECTIONS,
  ],
  [
    'run synthetic-pipeline',
    ['step.bubble_fraction'],
    'losses timeline fabric fleet-law cost scenario',
  ],
  ['run lesson-young-daly --set job.steps=null --set job.duration=5d', RUN_FIGURES, 'spread'],
  [
    'run llama3-8b-one-node --set job.micro_batch=8 --levers',
    ['memory.peak_bytes', 'levers.0.saved_s'],
    'memory levers',
  ],
  [
    'collective synthetic-pipeline --op all_to_all --size 0 --ranks 1',
    ['points.0.time_s'],
    'sizes',
  ],
  [
    'sweep synthetic-pipeline --vary cluster.nodes=4,8,16 --vary job.parallelism.pipeline=4,512',
    ['rows.0.summary.dollars'],
    'trend pareto-front',
  ],
  [
    'plan llama3-8b-one-node',
    ['candidates.0.summary.time_s', 'candidates.1.summary.mfu'],
    'leaders losses',
  ],
  ['compare llama3-8b-one-node llama3-70b-fsdp', ['designs.1.summary.time_s'], 'time design-2'],
  // One counts steps, and the other tokens.
  ['compare lesson-bubble llama3-8b-one-node', ['designs.0.summary.dollars_per_work'], 'time'],
  ['run site-power', ['power.kernel_speed', 'power.accelerators'], 'power'],
  [
    'run llama3-405b-16k --set job.phases=[{"tokens":1e11,"global_batch":1024},{}]',
    ['phases.0.step.mfu', 'phases.1.wall_time_s.mean', 'cost.checkpoints.kept_dollars'],
    'phases losses causes',
  ],
  [
    'run llama3-8b-one-node --set budget.deadline=3d --set budget.dollars=1k',
    ['budget.chosen.loss', 'budget.closed_form.tokens'],
    'budget losses',
  ],
  [
    'validate',
    ['checks.0.simulated', 'accuracy.0.slices.0.median_error'],
    'errors claims closed-forms',
  ],
];

for (const [command, figures, sections] of PAGES) {
  test(command, () => withReport(command, (report) => checkPage(report, figures, sections)));
}
