// Work as the part of an address after "#", which a browser sends to no server:
//
//   #1.DATA    DATA is base64url of the gzip of JSON: {scenario, command, flags, files, baseline,
//              lesson}, with `files` a list of [name, base64url].
//
// Every later release must open this format. A change to it takes a new number.
import { bytes } from '../../../report/page/lib/format.js';
import { COMMANDS, isPlainName } from './work.js';

/** @import {Work} from './work.js' */

const FORMAT = 1;
// Firefox takes no address of more than 1 MiB.
const MOST_CHARACTERS = 1e6;
const MOST_JSON_BYTES = 20e6;

/** @param {Uint8Array} data */
function toBase64(data) {
  const text = Array.from(data, (byte) => String.fromCharCode(byte)).join('');
  return btoa(text).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** @param {string} text */
function fromBase64(text) {
  const plain = atob(text.replaceAll('-', '+').replaceAll('_', '/'));
  return Uint8Array.from(plain, (letter) => letter.charCodeAt(0));
}

/**
 * Throws if the work is too large for a link.
 * @param {Work} work
 */
export async function linkOf(work) {
  const size = [...work.files.values()].reduce((sum, file) => sum + file.length, 0);
  const tooLarge = new Error(
    `The scenario and its ${bytes(size)} of files are too large for a link, which holds ` +
      `${bytes(MOST_CHARACTERS)}. Remove a file, or download the scenario and send it with them.`,
  );
  if (size > MOST_JSON_BYTES / 2) throw tooLarge;
  const files = [...work.files].map(([name, data]) => [name, toBase64(data)]);
  const json = new Blob([JSON.stringify({ ...work, files })]);
  const packed = new Response(json.stream().pipeThrough(new CompressionStream('gzip')));
  const data = toBase64(new Uint8Array(await packed.arrayBuffer()));
  if (data.length > MOST_CHARACTERS || json.size > MOST_JSON_BYTES) throw tooLarge;
  return `#${FORMAT}.${data}`;
}

/** @param {string} data */
async function unpack(data) {
  let json = '';
  const limited = new WritableStream({
    write(text) {
      if ((json += text).length > MOST_JSON_BYTES) throw new RangeError();
    },
  });
  const unpacked = new Blob([fromBase64(data)])
    .stream()
    .pipeThrough(new DecompressionStream('gzip'));
  await unpacked.pipeThrough(new TextDecoderStream()).pipeTo(limited);
  return JSON.parse(json);
}

/** @param {unknown} value */
function isText(value) {
  return typeof value === 'string';
}

/**
 * Anybody may have written it. Throws a TypeError unless it has the form of work.
 * @param {any} json
 * @returns {Work}
 */
function checked({ scenario, command, flags, files, baseline, lesson }) {
  /** @type {[string, string][]} */
  const named = files;
  const valid =
    [scenario, baseline ?? '', lesson ?? ''].every(isText) &&
    [command, ...Object.keys(flags)].every((name) => COMMANDS.includes(name)) &&
    Object.values(flags).every((words) => words.every(isText)) &&
    named.every(([name]) => isText(name) && isPlainName(name));
  if (!valid) throw new TypeError();
  const decoded = new Map(named.map(([name, data]) => [name, fromBase64(data)]));
  return { scenario, command, flags, files: decoded, baseline: baseline ?? undefined, lesson };
}

/**
 * Throws an Error that says what is wrong with the link.
 * @param {string} fragment With its "#".
 */
export async function workOfLink(fragment) {
  const [, format, data] = /^#(\d+)\.(.*)$/.exec(fragment) ?? [];
  if (Number(format) > FORMAT) {
    throw new Error(
      `This link has format ${format}, and this site reads up to ${FORMAT}. Open it on the site ` +
        'that made it, or on a newer one.',
    );
  }
  try {
    return checked(await unpack(data));
  } catch (cause) {
    throw new Error('This link is cut short or damaged. Ask for it again, whole.', { cause });
  }
}
