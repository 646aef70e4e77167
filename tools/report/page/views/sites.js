// What crosses between sites, and where a round of local steps goes.
import { splitBar } from '../lib/bars.js';
import { card, figure, note, tile, tiles } from '../lib/dom.js';
import { bandwidth, bytes, count, percent, seconds } from '../lib/format.js';

/**
 * @param {Schema.SitesResult | undefined} sites
 * @param {string} [path] Of it in the JSON.
 */
export function sitesView(sites, path = 'sites') {
  if (!sites || sites.sites < 2) return undefined;
  const { round } = sites;
  return card(
    {
      name: 'Sites',
      title: `Across ${count(sites.sites)} sites`,
      lead: `They are crossed by ${sites.crossed_by.join(' and ')} parallelism, ${round ? `once in ${count(round.local_steps)} steps` : 'in every step'}.`,
    },
    tiles(
      round &&
        tile(
          'Utilisation',
          figure(`${path}.round.utilisation`, round.utilisation, percent),
          round.late_sites > 0 &&
            `${count(round.late_sites)} late, so ${percent(round.work_share)} of the work counts`,
        ),
      round &&
        tile(
          'Synchronisation',
          figure(`${path}.round.sync_s`, round.sync_s, seconds),
          round.sent_bytes > 0 ? `Each site sends ${bytes(round.sent_bytes)}` : 'As given',
        ),
      sites.link_utilisation > 0 &&
        tile(
          'Link in use',
          figure(`${path}.link_utilisation`, sites.link_utilisation, percent),
          `One stream carries at most ${bandwidth(sites.stream_bytes_per_s)}`,
        ),
    ),
    round &&
      splitBar(
        'One round',
        [
          { label: 'Local steps', colour: 'blue', value: round.time_s - round.exposed_s },
          { label: 'Waiting to synchronise', colour: 'orange', value: round.exposed_s },
        ],
        seconds,
      ),
    note('This predicts time, not convergence.'),
  );
}
