// The scenario itself, fully resolved, which gives the same result when it is fed back in.
import { button, controls } from '../lib/controls.js';
import { card, folded, h } from '../lib/dom.js';
import { download } from '../lib/download.js';

/** @param {{label: string, yaml: string}[]} scenarios */
export function scenarioView(scenarios) {
  const shown = scenarios.filter(({ yaml }) => yaml);
  if (shown.length === 0) return undefined;
  return card(
    {
      name: 'Scenario',
      title: 'The scenario',
      lead: 'With every preset and default filled in. Save it to run it again.',
    },
    shown.map(({ label, yaml }) =>
      folded(
        label,
        controls(button('Save as YAML', () => download('scenario.yaml', yaml, 'text/yaml'))),
        h('pre', { tabindex: 0 }, yaml),
      ),
    ),
  );
}
