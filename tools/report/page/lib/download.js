// Hands files to the user.
import { h } from './dom.js';

const KEPT_MS = 60_000;

/**
 * @param {string} name
 * @param {BlobPart} contents
 */
export function download(name, contents, type = 'application/octet-stream') {
  const address = URL.createObjectURL(new Blob([contents], { type }));
  h('a', { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), KEPT_MS);
}
