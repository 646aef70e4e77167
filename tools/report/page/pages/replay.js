// The page of `replay`.
import { h, pair, verdict } from '../lib/dom.js';
import { percent, seconds } from '../lib/format.js';
import { showPage, warningList } from '../lib/frame.js';
import { answerTiles, bottleneckSentence, describeJob } from '../views/answer.js';
import { bestPolicy, causesView, policiesView } from '../views/causes.js';
import { finishView } from '../views/finish.js';
import { intervalView } from '../views/interval.js';
import { recoveryView } from '../views/recovery.js';
import { replayView } from '../views/replay.js';
import { scenarioView } from '../views/scenario.js';
import { waterfallView } from '../views/waterfall.js';

/** @param {Schema.RunResult} run */
function winnerSentence(run) {
  const best = bestPolicy(run);
  const saved = run.wall_time_s.mean - best.run.wall_time_s.mean;
  return verdict(
    'The best policy is ',
    h('b', {}, best.name),
    `, with a goodput of ${percent(best.run.goodput.mean)}.`,
    saved > 0 && ` It finishes ${seconds(saved)} before the base scenario above.`,
  );
}

/** @param {Schema.RunPageData} page */
export function show(page) {
  const { result } = page;
  const { scenario, run } = result;
  showPage(
    {
      ...result,
      command: 'replay',
      title: scenario.name || 'Failure replay',
      about: [describeJob(result), scenario.description],
    },
    answerTiles(result),
    run?.policies.length ? winnerSentence(run) : bottleneckSentence(result),
    warningList(result.warnings),
    replayView(page),
    policiesView(run),
    waterfallView(result),
    pair(intervalView(page), finishView(page)),
    recoveryView(run),
    causesView(run),
    scenarioView([{ label: 'Show the YAML', yaml: page.scenario_yaml }]),
  );
}
