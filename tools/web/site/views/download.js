// Hands files to the user.
import { h } from '../../../report/page/lib/dom.js';

const KEPT_MS = 60_000;

/**
 * @param {string} name
 * @param {BlobPart} contents
 */
export function download(name, contents) {
  const address = URL.createObjectURL(new Blob([contents], { type: 'application/octet-stream' }));
  h('a', { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), KEPT_MS);
}
