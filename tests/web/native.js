// The native program, which is what the site's results are held to.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { goodputsim } from '../../tools/report/dev/browser.js';

export const folder = mkdtempSync(join(tmpdir(), 'goodputsim-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

export function save(name, contents) {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

export function nativeText(...words) {
  return goodputsim(words, folder);
}

export async function native(...words) {
  return JSON.parse((await nativeText(...words, '--json')).replaceAll(`${folder}/`, ''));
}

/** Numbers to one part in 10^9, and all else exactly. */
export function assertSame(found, expected, path = 'result') {
  if (typeof expected === 'number' && typeof found === 'number') {
    const close = Math.abs(found - expected) <= 1e-9 * Math.abs(expected);
    assert.ok(close, `${path} is ${found}, and natively ${expected}`);
  } else if (typeof expected === 'object' && expected && found) {
    assert.deepEqual(Object.keys(found), Object.keys(expected), path);
    for (const key of Object.keys(expected))
      assertSame(found[key], expected[key], `${path}.${key}`);
  } else {
    assert.equal(found, expected, path);
  }
}
