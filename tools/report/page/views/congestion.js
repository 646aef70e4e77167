// Which links were paused or marked packets, and whose traffic suffered.
import { stackedBars } from '../lib/bars.js';
import { card, figure, note } from '../lib/dom.js';
import { bytes, count, percent, seconds } from '../lib/format.js';
import { table } from '../lib/table.js';

/**
 * @param {Schema.CongestionResult} congestion
 * @param {string} path Of it in the JSON.
 */
function detailsOf({ model, links, link_count: all, victims, victim_count: victimCount }, path) {
  const pauses = model === 'pfc';
  if (all === 0) return [note(pauses ? 'No link was paused.' : 'No link marked a packet.')];
  const bars = links.map(({ name, time_s: value }) => ({
    label: name,
    parts: [{ label: pauses ? 'Paused' : 'Marking packets', colour: 'red', value }],
  }));
  return [
    stackedBars(bars, seconds),
    table(pauses ? 'Paused links' : 'Marking links', links, [
      { title: pauses ? 'Paused link' : 'Marking link', kind: 'text', cell: (link) => link.name },
      {
        title: 'Of the time',
        cell: (link, i) => figure(`${path}.links.${i}.share`, link.share, percent),
      },
      pauses && { title: 'Because this is full', kind: 'text', cell: (link) => link.cause },
      !pauses && { title: 'Longest queue', cell: (link) => bytes(link.peak_queue_bytes) },
    ]),
    victims.length > 0 &&
      table('Who suffered', victims, [
        { title: pauses ? 'Victim' : 'Slowed by marks', kind: 'prose', cell: (one) => one.name },
        {
          title: 'Lost',
          cell: (one, i) => figure(`${path}.victims.${i}.lost_s`, one.lost_s, seconds),
        },
        { title: 'To this link', kind: 'text', cell: (one) => one.cause },
      ]),
    note(
      `Shown are ${links.length} of ${count(all)} links, and ${victims.length} of ${count(victimCount)} that suffered. `,
      pauses && 'A victim is held back by pauses from a full link that it does not cross.',
    ),
  ];
}

/**
 * @param {Schema.NetworkResult} network
 * @param {string} [path] Of it in the JSON.
 */
export function congestionViews({ congestion, during_checkpoint: writing }, path = 'network') {
  return [
    congestion &&
      card(
        { name: 'Congestion', title: `Congestion under ${congestion.model}` },
        detailsOf(congestion, `${path}.congestion`),
      ),
    writing &&
      card(
        {
          name: 'Storage',
          title: 'While a checkpoint crosses the fabric',
          lead: [
            'Training runs at ',
            figure(`${path}.during_checkpoint.slowdown`, writing.slowdown, (x) => percent(1 / x)),
            ' of its speed. The times below are those of one such step.',
          ],
        },
        writing.congestion && detailsOf(writing.congestion, `${path}.during_checkpoint.congestion`),
      ),
  ];
}
