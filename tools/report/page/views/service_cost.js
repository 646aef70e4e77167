// What a service costs: for an hour, for a million tokens, and for its whole load.
import { figure } from '../lib/dom.js';
import { dollars, energy, seconds } from '../lib/format.js';
import { costCard } from './cost.js';
import { figuresOf, hasTokens } from './service_figures.js';

/** @param {Schema.Result} result */
export function serviceCostView({ serving, cost }) {
  if (!cost) return undefined;
  const shown = figuresOf(serving);
  const tokens = () => [
    ' A million output tokens, with their prompts, cost ',
    shown('dollars_per_million_tokens', dollars),
    ' and take ',
    shown('joules_per_million_tokens', energy),
    '.',
  ];
  return costCard(cost, `The load of ${seconds(serving.duration_s)}`, [
    'An hour costs ',
    shown('dollars_per_hour', dollars),
    '.',
    ...(hasTokens(serving) ? tokens() : []),
    ' The whole load costs ',
    figure('cost.owned_dollars', cost.owned_dollars, dollars),
    ' on owned hardware, or ',
    figure('cost.rental_dollars', cost.rental_dollars, dollars),
    ' rented.',
  ]);
}
