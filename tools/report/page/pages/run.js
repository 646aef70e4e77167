// The page of `run`.
import { pair } from '../lib/dom.js';
import { showPage, warningList } from '../lib/frame.js';
import { host } from '../lib/host.js';
import { answerTiles, bottleneckSentence, describeJob } from '../views/answer.js';
import { budgetView } from '../views/budget.js';
import { causesView, policiesView } from '../views/causes.js';
import { congestionViews } from '../views/congestion.js';
import { costView } from '../views/cost.js';
import { fabricView } from '../views/fabric.js';
import { finishView } from '../views/finish.js';
import { fleetLawView } from '../views/fleet_law.js';
import { intervalView } from '../views/interval.js';
import { leversView } from '../views/levers.js';
import { memoryView } from '../views/memory.js';
import { phasesView } from '../views/phases.js';
import { powerView } from '../views/power.js';
import { recoveryView } from '../views/recovery.js';
import { replayView } from '../views/replay.js';
import { scenarioView } from '../views/scenario.js';
import { sitesView } from '../views/sites.js';
import { timelineView } from '../views/timeline.js';
import { waterfallView } from '../views/waterfall.js';

/** @param {Schema.RunPageData} page */
export function show(page) {
  const { result } = page;
  const { scenario, step, run } = result;
  showPage(
    {
      ...result,
      command: 'run',
      title: scenario.name || 'Training run',
      about: [describeJob(result), scenario.description],
    },
    answerTiles(result),
    bottleneckSentence(result),
    warningList(result.warnings),
    budgetView(result.budget),
    phasesView(result),
    waterfallView(result),
    sitesView(result.sites),
    ...congestionViews(result.network),
    leversView(result.levers),
    timelineView(page.timeline, step),
    fabricView(page.fabric, result.network),
    pair(memoryView(result.memory), page.timeline.lanes.length > 0 && fleetLawView(step)),
    pair(intervalView(page), finishView(page)),
    run?.causes.length || host?.editable ? replayView(page) : undefined,
    policiesView(run),
    recoveryView(run),
    powerView(page),
    pair(causesView(run), costView(result.cost)),
    scenarioView([{ label: 'Show the YAML', yaml: page.scenario_yaml }]),
  );
}
