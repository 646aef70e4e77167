// The page of `validate`: predicted against measured, and simulated against the closed forms.
import { choice, controls } from '../lib/controls.js';
import { card, figure, folded, h, pair, verdict } from '../lib/dom.js';
import {
  binaryBytes,
  capitalised,
  count,
  counted,
  percent,
  plain,
  seconds,
  signed,
} from '../lib/format.js';
import { showPage } from '../lib/frame.js';
import { largest, smallest } from '../lib/numbers.js';
import { markerOf, plotOf } from '../lib/plot.js';
import { table } from '../lib/table.js';
import { SERIES_COLOURS } from '../lib/theme.js';

/**
 * @param {Schema.Accuracy} accuracy
 * @param {string | undefined} only The series to set off from the others.
 * @param {boolean} asErrors
 * @returns {import('../lib/plot.js').Plot}
 */
function accuracyPlot(accuracy, only, asErrors) {
  const ofMemory = accuracy.points.some((point) => point.measured_bytes > 0);
  const [what, quantity] = ofMemory ? ['memory', binaryBytes] : ['time', seconds];
  const points = accuracy.points.map((point) => ({
    ...point,
    predicted: ofMemory ? point.predicted_bytes : point.predicted_s,
    measured: ofMemory ? point.measured_bytes : point.measured_s,
  }));
  const names = [...new Set(points.map((point) => point.series))];
  const pointsOf = (/** @type {(series: string) => boolean} */ wanted) =>
    points
      .filter((point) => wanted(point.series))
      .map(({ id, series, predicted, measured }) => ({
        x: measured,
        y: asErrors ? predicted / measured - 1 : predicted,
        lines: [
          id,
          series,
          `Predicted ${quantity(predicted)}, measured ${quantity(measured)}: ${signed(percent)(predicted / measured - 1)}`,
        ],
      }));
  const radius = points.length > 200 ? 2.5 : 4;
  /** @type {import('../lib/plot.js').Series[]} */
  let series = names.map((name, i) => ({
    label: name,
    colour: SERIES_COLOURS[i],
    marker: markerOf(i),
    opacity: 0.85,
    points: pointsOf((one) => one === name),
  }));
  const dots = /** @type {const} */ ({ colour: 'blue', marker: 'dot', radius });
  if (only !== undefined) {
    const others = pointsOf((one) => one !== only);
    series = [
      { ...dots, label: only, radius: 4, points: pointsOf((one) => one === only) },
      { ...dots, label: 'Others', colour: 'grey', opacity: 0.4, points: others },
    ];
  } else if (names.length > SERIES_COLOURS.length) {
    series = [{ ...dots, label: 'Measurements', opacity: 0.6, points: pointsOf(() => true) }];
  }
  const measured = points.map((point) => point.measured);
  const exact = [smallest(measured), largest(measured)].map((x) => ({ x, y: asErrors ? 0 : x }));
  return {
    x: { title: `Measured ${what}`, quantity, log: true },
    y: asErrors
      ? { title: 'Error of the prediction', quantity: percent }
      : { title: `Predicted ${what}`, quantity, log: true },
    series: [...series, { label: 'Exact', colour: 'ink', draw: 'dashed', points: exact }],
  };
}

/** @param {Schema.Accuracy_Slice} slice */
function targetOf(slice) {
  const judged = (/** @type {string} */ name, /** @type {number} */ error, target = 0) =>
    target > 0 &&
    h(
      'span',
      { class: error <= target ? undefined : 'alarm' },
      `${name} ${error <= target ? 'meets' : 'misses'} ${percent(target)}. `,
    );
  return [
    judged('Median', slice.median_error, slice.median_target),
    judged('90th', slice.p90_error, slice.p90_target),
  ];
}

/**
 * @param {Schema.Accuracy} accuracy
 * @param {number} index
 */
function accuracyView(accuracy, index) {
  const names = [...new Set(accuracy.points.map((point) => point.series))];
  const plots = [false, true].map((asErrors) =>
    plotOf(
      `${accuracy.name}: ${asErrors ? 'errors' : 'predicted against measured'}`,
      accuracyPlot(accuracy, undefined, asErrors),
      340,
    ),
  );
  const setOff = (/** @type {number} */ i) =>
    plots.forEach((plot, which) => plot.update(accuracyPlot(accuracy, names[i - 1], which === 1)));
  const error =
    (/** @type {'median_error' | 'p90_error'} */ key) =>
    (/** @type {Schema.Accuracy_Slice} */ slice, /** @type {number} */ i) =>
      figure(`accuracy.${index}.slices.${i}.${key}`, slice[key], percent);
  const name = capitalised(accuracy.name);
  return card(
    {
      name,
      title: `${name}: predicted against measured`,
      lead: `${counted(accuracy.points.length, 'measurement')}.`,
    },
    controls(choice('Show', ['All', ...names], 0, setOff)),
    pair(...plots.map((plot) => plot.element)),
    table(
      `Errors of ${accuracy.name}`,
      accuracy.slices,
      [
        {
          title: 'Slice',
          kind: 'prose',
          cell: (slice) =>
            slice.by === 'all'
              ? capitalised(slice.name)
              : `${capitalised(slice.by)}: ${slice.name}`,
        },
        { title: 'Median error', cell: error('median_error') },
        { title: '90th percentile', cell: error('p90_error') },
        { title: 'Rows', cell: (slice) => count(slice.rows) },
        { title: 'Target', kind: 'text', cell: targetOf },
      ],
      (slice) => slice.by === 'all',
    ),
  );
}

/** @param {Schema.Check[]} checks */
function checksView(checks) {
  const numbered = checks.map((check, index) => ({ ...check, index }));
  const value =
    (/** @type {'simulated' | 'expected'} */ key) =>
    (/** @type {(typeof numbered)[number]} */ check) =>
      figure(
        `checks.${check.index}.${key}`,
        check[key],
        { s: seconds, fraction: percent }[check.unit] ?? plain,
      );
  const small = (/** @type {number} */ share) =>
    Math.abs(share) < 1e-6 ? '0%' : `${plain(100 * share)}%`;
  const groups = [...new Set(checks.map((check) => check.group))].map((group) => {
    const rows = numbered.filter((check) => check.group === group);
    const passed = rows.filter((check) => check.passed).length;
    const details = folded(
      `${group}: ${passed} of ${rows.length} pass`,
      table(group, rows, [
        { title: 'Case', kind: 'prose', cell: (check) => check.name },
        { title: 'Simulated', cell: value('simulated') },
        { title: 'Closed form', cell: value('expected') },
        { title: 'Error', cell: (check) => small(check.error) },
        { title: 'Allowed', cell: (check) => small(check.tolerance) },
        {
          title: 'Verdict',
          kind: 'remark',
          cell: (check) => [
            check.passed ? 'Passes' : h('span', { class: 'alarm' }, 'Fails'),
            check.parts_because && `: ${check.parts_because}`,
          ],
        },
      ]),
    );
    details.open = passed < rows.length;
    return details;
  });
  return card(
    {
      name: 'Closed forms',
      title: 'Simulated against the closed forms',
      lead: 'Each closed form is computed from the inputs alone.',
    },
    groups,
  );
}

/** @param {Schema.Claim[]} claims */
function claimsView(claims) {
  const cell =
    (/** @type {'value' | 'min' | 'max'} */ key) => (/** @type {Schema.Claim} */ claim) => {
      const value = claim[key];
      return value !== undefined && (claim.unit === 's' ? seconds : percent)(value);
    };
  return card(
    { name: 'Claims', title: 'Claims of the manual' },
    table('Claims', claims, [
      { title: 'Claim', kind: 'prose', cell: (claim) => claim.name },
      { title: 'Found', cell: cell('value') },
      { title: 'At least', cell: cell('min') },
      { title: 'At most', cell: cell('max') },
      {
        title: 'Verdict',
        kind: 'text',
        cell: (claim) => (claim.met ? 'Holds' : h('span', { class: 'alarm' }, 'Fails')),
      },
    ]),
  );
}

/** @param {Schema.Validation['accuracy']} accuracy */
function errorsView(accuracy) {
  const rows = accuracy.flatMap(({ name, slices: [all] }, i) =>
    all ? { ...all, name, path: `accuracy.${i}.slices.0` } : [],
  );
  return card(
    { name: 'Errors', title: 'Errors against measurements' },
    table('Errors', rows, [
      { title: 'Of', kind: 'prose', cell: (row) => capitalised(row.name) },
      {
        title: 'Median',
        cell: (row) => figure(`${row.path}.median_error`, row.median_error, percent),
      },
      {
        title: 'Nine in ten within',
        cell: (row) => figure(`${row.path}.p90_error`, row.p90_error, percent),
      },
      { title: 'Rows', cell: (row) => count(row.rows) },
    ]),
  );
}

/** @param {Schema.Validation} validation */
export function show(validation) {
  const { checks, accuracy } = validation;
  const passed = checks.filter((check) => check.passed).length;
  const misses = [
    ...accuracy.filter(({ slices }) => slices.some((slice) => slice.known_miss)),
    ...validation.claims.filter((claim) => claim.known_miss),
  ].map(({ name }) => name);
  const outcome = (
    /** @type {boolean} */ good,
    /** @type {string} */ yes,
    /** @type {string} */ no,
  ) => h('span', { class: good ? undefined : 'alarm' }, good ? yes : no);
  showPage(
    { command: 'validate', title: 'How far to trust the simulation', version: validation.version },
    verdict(
      checks.length > 0 &&
        outcome(
          validation.closed_forms_passed,
          `All ${count(checks.length)} checks against closed forms pass. `,
          `Only ${count(passed)} of ${count(checks.length)} checks against closed forms pass. `,
        ),
      accuracy.length > 0 &&
        outcome(
          validation.accuracy_met,
          'Every claim of accuracy holds.',
          'Some accuracy targets are missed: see the tables.',
        ),
      misses.length > 0 && ` Short of their targets, as the manual says: ${misses.join('; ')}.`,
    ),
    accuracy.length > 0 && errorsView(accuracy),
    validation.claims.length > 0 && claimsView(validation.claims),
    accuracy.map(accuracyView),
    checks.length > 0 && checksView(checks),
  );
}
