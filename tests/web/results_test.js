// The browser's build gives the native results, and the site is small.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { launch, runInWorker, serve } from '../../tools/web/browsers.js';
import { assertSame, native } from './native.js';

const { address } = await serve(process.env.SITE);
const examples = (await native('list', 'example')).entries.map(({ name }) => `run ${name}`);
const studies = [
  'run llama3-405b-16k --levers',
  'replay trace-policies',
  'collective gpt3-175b-1k --op all_to_all --size 8B..8GiB --ranks 256',
  'sweep lesson-ecmp --vary cluster.fabric.routing=adaptive,ecmp --vary seed=1,5000000000',
  'plan llama3-70b-fsdp',
  'plan serve-crash',
  'compare shared-quotas --vary scheduler.policy=fifo,easy',
];
const commands = [...examples, ...studies].map((command) => command.split(' '));
const expected = [];
for (const words of commands) expected.push(await native(...words));

for (const name of ['chromium', 'firefox']) {
  const browser = await launch(name);
  const page = await browser.newPage();
  await page.goto(`${address}licences.txt`);
  const outcomes = await runInWorker(
    page,
    commands.map((words) => [...words, '--json']),
  );
  await browser.close();
  commands.forEach((words, i) =>
    test(`${name}: ${words.join(' ')} gives the native result`, () => {
      assert.equal(outcomes[i].code, 0, outcomes[i].errors);
      assertSame(JSON.parse(outcomes[i].out), expected[i]);
    }),
  );
}

test('the comparison sees two parts in 10^9, and a missing key', () => {
  assert.throws(() => assertSame({ a: [1 + 2e-9] }, { a: [1] }));
  assert.throws(() => assertSame({}, { a: 0 }));
});

test('the site is at most 4 MB compressed', () => {
  const files = readdirSync(process.env.SITE).map((name) =>
    readFileSync(join(process.env.SITE, name)),
  );
  const size = files.reduce((sum, file) => sum + gzipSync(file).length, 0);
  assert.ok(size <= 4e6, `${size} bytes`);
});
