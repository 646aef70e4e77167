// Keeps work in the browser's own database. Each scenario that was opened has a record, and each
// entry of the tab's history names one: so a reload finds its own work, and Back the one before.
import { delMany, get, setMany, update } from 'idb-keyval';

/** @import {Files, Work} from './work.js' */
/** @typedef {{id: string, title: string, savedMs: number, isOwn: boolean}} Entry */

// Of the user's own work, and as many of what was only looked at, which never displaces it.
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
 * @param {{title: string, isOwn: boolean}} about
 */
export async function saveWork(id, { files, ...rest }, { title, isOwn }) {
  /** @type {[string, unknown][]} */
  const values = [[`work ${id}`, rest]];
  if (lastSaved?.id !== id || lastSaved.files !== files) values.push([`files ${id}`, files]);
  await setMany(values);
  lastSaved = { id, files };
  /** @type {Entry[]} */
  let dropped = [];
  await update('recent', (/** @type {Entry[] | undefined} */ recent = []) => {
    const wasOwn = recent.some((entry) => entry.id === id && entry.isOwn);
    const latest = { id, title, savedMs: Date.now(), isOwn: isOwn || wasOwn };
    const all = [latest, ...recent.filter((entry) => entry.id !== id)];
    dropped = all.filter((entry) => entry.isOwn === latest.isOwn).slice(MOST_RECORDS);
    return all.filter((entry) => !dropped.includes(entry));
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
