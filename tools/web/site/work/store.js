// Keeps work in the browser's own database. Each scenario that was opened has a record, and each
// entry of the tab's history names one: so a reload finds its own work, and Back the one before.
import { delMany, get, setMany, update } from 'idb-keyval';

/** @import {Files, Work} from './work.js' */
/** @typedef {{id: string, title: string, savedMs: number}} Entry */

const MOST_RECORDS = 30;

/** @type {{id: string, files: Files} | undefined} Files are large, so they are saved when new. */
let lastSaved;

/**
 * The latest first.
 * @returns {Promise<Entry[]>}
 */
export async function recentWork() {
  return (await get('recent')) ?? [];
}

export function newId() {
  return crypto.getRandomValues(new Uint32Array(2)).join('-');
}

/**
 * @param {string} id
 * @param {Work} work
 * @param {string} title
 */
export async function saveWork(id, { files, ...rest }, title) {
  /** @type {[string, unknown][]} */
  const values = [[`work ${id}`, rest]];
  if (lastSaved?.id !== id || lastSaved.files !== files) values.push([`files ${id}`, files]);
  await setMany(values);
  lastSaved = { id, files };
  /** @type {Entry[]} */
  let dropped = [];
  await update('recent', (/** @type {Entry[] | undefined} */ recent = []) => {
    const all = [{ id, title, savedMs: Date.now() }, ...recent.filter((entry) => entry.id !== id)];
    dropped = all.splice(MOST_RECORDS);
    return all;
  });
  await delMany(dropped.flatMap((entry) => [`work ${entry.id}`, `files ${entry.id}`]));
}

/**
 * @param {string} id
 * @returns {Promise<Work | undefined>}
 */
export async function loadWork(id) {
  const rest = await get(`work ${id}`);
  return rest && { ...rest, files: (await get(`files ${id}`)) ?? new Map() };
}

/** @typedef {{work: Work, json: string, report: string}} Pinned */

/** @param {Pinned | undefined} pinned */
export function savePinned(pinned) {
  return setMany([['pinned', pinned]]);
}

/** @returns {Promise<Pinned | undefined>} */
export function loadPinned() {
  return get('pinned');
}
