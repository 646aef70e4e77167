// The page of `run` and `replay` for a shared cluster.
import { showPage, warningList } from '../lib/frame.js';
import { costView } from '../views/cost.js';
import { describeFleet, fleetTiles, fleetVerdict } from '../views/fleet_answer.js';
import { fleetReplayView } from '../views/fleet_replay.js';
import {
  failuresView,
  jobsView,
  nodeTimeView,
  unservedView,
  waitsView,
} from '../views/fleet_tables.js';
import { scenarioView } from '../views/scenario.js';

/** @param {Schema.FleetPageData} page */
export function show(page) {
  const { result } = page;
  const { scenario, fleet } = result;
  showPage(
    {
      ...result,
      command: fleet.failure_trace ? 'replay' : 'run',
      title: scenario.name || 'Shared cluster',
      about: [describeFleet(result), scenario.description],
    },
    fleetTiles(result),
    fleetVerdict(fleet),
    warningList(result.warnings),
    unservedView(fleet),
    fleet.utilisation > 0 && [
      fleetReplayView(page),
      nodeTimeView(fleet, 'fleet'),
      waitsView(fleet, 'fleet'),
      jobsView(page),
      failuresView(fleet),
      costView(result.cost),
    ],
    scenarioView([{ label: 'Show the YAML', yaml: page.scenario_yaml }]),
  );
}
