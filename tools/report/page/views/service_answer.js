// The figures that a service's page leads with, and its answer in a sentence.
import { h, tile, tiles, verdict } from '../lib/dom.js';
import {
  count,
  counted,
  dollars,
  energy,
  highShare,
  largeCount,
  number,
  percent,
  seconds,
} from '../lib/format.js';
import { askedShare, figuresOf, hasTokens, latenciesOf } from './service_figures.js';

/** @param {import('../lib/dom.js').Child[]} children */
function line(...children) {
  return h('div', {}, children);
}

/**
 * @param {Schema.ServingResult} serving
 * @param {Exclude<keyof Schema.ServingResult_ErrorBand, 'widened_by'>} key
 * @param {(value: number) => string} format
 */
function bandLine(serving, key, format) {
  const band = serving.error_band?.[key];
  if (!band || format(band.low) === format(band.high)) return undefined;
  const shown = figuresOf(serving);
  const [low, high] = ['low', 'high'].map((end) => shown(`error_band.${key}.${end}`, format));
  return line('9 in 10: ', low, ' to ', high);
}

/** @param {Schema.ServicePageData} page */
function limitsTile({ result: { serving }, limits }) {
  if (!limits) return undefined;
  const share = (/** @type {number} */ value) => highShare(value, limits.attainment);
  const misses = serving.slo_attainment < limits.attainment;
  return tile(
    'Within the limits',
    figuresOf(serving)('slo_attainment', share),
    bandLine(serving, 'slo_attainment', share),
    h('div', { class: misses ? 'alarm' : undefined }, `${askedShare(limits.attainment)} must be`),
  );
}

/** @param {Schema.Result} result */
function latencyTiles(result) {
  const { serving, model } = result;
  const shown = figuresOf(serving);
  return latenciesOf(result)
    .filter(({ key }) => !model || key !== 'latency_s')
    .map(({ key, name }) =>
      tile(
        `${name}, mean`,
        shown(`${key}.mean`, seconds),
        key !== 'latency_s' && bandLine(serving, key, seconds),
        line('99% within ', shown(`${key}.p99`, seconds)),
      ),
    );
}

/** @param {Schema.ServingResult} serving */
function throughputTile(serving) {
  const shown = figuresOf(serving);
  if (!hasTokens(serving)) return tile('Requests a second', shown('requests_per_s', number));
  return tile(
    'Output tokens/s',
    shown('output_tokens_per_s', largeCount),
    bandLine(serving, 'output_tokens_per_s', largeCount),
    line(shown('requests_per_s', number), ' requests/s'),
  );
}

/** @param {Schema.ServicePageData} page */
function capacityTile({ result: { serving }, peak_requests_per_s: peak }) {
  const { capacity_requests_per_s: capacity, offered_requests_per_s: offered } = serving;
  if (!capacity || offered === undefined) return undefined;
  const load = (peak ?? offered) / capacity;
  return tile(
    'Capacity',
    h('span', {}, figuresOf(serving)('capacity_requests_per_s', number), '/s'),
    bandLine(serving, 'capacity_requests_per_s', number),
    h(
      'div',
      { class: load >= 1 ? 'alarm' : undefined },
      `${peak ? 'Peak' : 'Load'}: ${percent(load)} of it`,
    ),
  );
}

/** @param {Schema.ServingResult} serving */
function priceTile(serving) {
  const shown = figuresOf(serving);
  if (!hasTokens(serving)) return tile('Cost of an hour', shown('dollars_per_hour', dollars));
  return tile(
    'A million tokens out',
    shown('dollars_per_million_tokens', dollars),
    bandLine(serving, 'dollars_per_million_tokens', dollars),
    line(shown('joules_per_million_tokens', energy)),
  );
}

/** @param {Schema.ServingResult} serving */
function requestsTile(serving) {
  const shown = figuresOf(serving);
  return tile(
    'Requests completed',
    shown('completed', count),
    line('of ', shown('requests', count)),
    serving.rejected > 0 && h('div', { class: 'alarm' }, shown('rejected', count), ' rejected'),
    serving.failed > 0 && h('div', { class: 'alarm' }, shown('failed', count), ' failed'),
  );
}

/** @param {Schema.ServicePageData} page */
export function serviceTiles(page) {
  const { serving } = page.result;
  const served = serving.completed > 0;
  return tiles(
    limitsTile(page),
    serving.completed < serving.requests && requestsTile(serving),
    latencyTiles(page.result),
    served && throughputTile(serving),
    capacityTile(page),
    served && priceTile(serving),
  );
}

/** @param {Schema.ServicePageData} page */
function limitsSentence({ result: { serving }, limits }) {
  if (!limits) return [];
  const { availability, error_band: band } = serving;
  const down = availability && availability.service < limits.availability;
  const couldTurn =
    band &&
    !down &&
    band.slo_attainment.low < limits.attainment &&
    band.slo_attainment.high >= limits.attainment;
  return [
    serving.slo_met
      ? h('b', {}, 'The limits are met')
      : h('span', { class: 'alarm' }, 'The limits are missed'),
    couldTurn && ", but within the model's error",
    down &&
      `: enough replicas are up for ${highShare(availability.service, limits.availability)} of the time, and must be for ${askedShare(limits.availability)}`,
    '. ',
  ];
}

/** @param {Schema.ServicePageData} page */
export function serviceVerdict(page) {
  const { serving } = page.result;
  const shown = figuresOf(serving);
  const alarm = (/** @type {string} */ text) => h('span', { class: 'alarm' }, text);
  if (serving.completed === 0)
    return verdict(
      alarm('No request completed. '),
      serving.failed > 0 && serving.bound_explanation,
    );
  const unstable = () => [
    alarm('The service is unstable: '),
    shown('offered_requests_per_s', number),
    ' requests come each second, and it can hold ',
    shown('capacity_requests_per_s', number),
    '. ',
  ];
  // That a given service time takes all of the time says nothing.
  const bound = serving.bound !== 'service' && serving.bound_explanation;
  return verdict(serving.stable ? limitsSentence(page) : unstable(), bound);
}

/**
 * The model, its hardware and its load, in a line.
 * @param {Schema.Result} result
 */
export function describeService({ scenario, model, ranks, serving }) {
  const asked = scenario.serving;
  const { offered_requests_per_s: offered } = serving;
  const clients = asked?.load?.concurrency;
  return [
    model
      ? [
          `${asked?.model?.name ?? `${largeCount(model.parameters)} parameters`} in ${asked?.precision}`,
          asked?.engine?.name,
          `${count(ranks)} × ${scenario.cluster?.accelerator?.name ?? 'accelerator'}`,
        ]
      : `${asked?.synthetic?.distribution} service times`,
    serving.pools
      .map(({ role, replicas }) =>
        counted(replicas, role === 'serve' ? 'replica' : `${role} replica`),
      )
      .join(' and '),
    offered !== undefined && `${number(offered)} requests/s`,
    clients !== undefined && counted(clients, 'client'),
  ]
    .flat()
    .filter(Boolean)
    .join(' · ');
}
