// The page of `run` for a service.
import { pair } from '../lib/dom.js';
import { showPage, warningList } from '../lib/frame.js';
import { scenarioView } from '../views/scenario.js';
import { describeService, serviceTiles, serviceVerdict } from '../views/service_answer.js';
import { serviceCostView } from '../views/service_cost.js';
import { curveView } from '../views/service_curve.js';
import { latencyView } from '../views/service_latency.js';
import { kvView, poolViews } from '../views/service_pools.js';
import { availabilityView, queuesView, wakeView } from '../views/service_time.js';

/** @param {Schema.ServicePageData} page */
export function show(page) {
  const { result } = page;
  const { scenario, serving } = result;
  const ran = serving.completed + serving.failed > 0;
  showPage(
    {
      ...result,
      command: 'run',
      title: scenario.name || 'Service',
      about: [describeService(result), scenario.description],
    },
    serviceTiles(page),
    serviceVerdict(page),
    warningList(result.warnings),
    latencyView(page),
    ran && [
      wakeView(page),
      curveView(page),
      queuesView(page),
      pair(...poolViews(result)),
      pair(kvView(result), availabilityView(page)),
      serviceCostView(result),
    ],
    scenarioView([{ label: 'Show the YAML', yaml: page.scenario_yaml }]),
  );
}
