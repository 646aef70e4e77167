// Editing a scenario's text, completion in it, and links. None of this needs a browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { problemOf } from '../../tools/web/site/engine/error.js';
import { placeAtEnd } from '../../tools/web/site/scenario/completion.js';
import { edited, typedValue } from '../../tools/web/site/scenario/edit.js';
import { kindOf, KINDS } from '../../tools/web/site/scenario/kinds.js';
import { Keys } from '../../tools/web/site/scenario/schema.js';
import { linkOf, workOfLink } from '../../tools/web/site/work/link.js';
import { freeName, nativeCommand, workOf } from '../../tools/web/site/work/work.js';
import { native, nativeText, save } from './native.js';

const keys = new Keys(await native('schema', '--extended'));
const set = (text, key, typed) =>
  edited(text, keys, [{ path: key.split('.'), value: typed && typedValue(typed) }]);

const TYPED = `# As a person would write it.
Cluster: {Accelerator: h100-sxm, accelerators: 64, fabric: rail_optimized}
job:
  Model: llama3-8b  # The small one.
  sequence-length: &length 4096
  global_batch: 128
  steps: *length
seed: 9007199254740993
failures: llama3
checkpoint: async
`;

for (const [source, setting] of [
  [TYPED, 'cluster.nodes=16'],
  [TYPED, 'cluster.fabric.routing=ecmp'],
  [TYPED, 'job.model=llama3-70b'],
  [TYPED, 'job.model.layers=16'],
  [TYPED, 'job.tokens=1e9'],
  [TYPED, 'job.parallelism.tensor=2'],
  [TYPED, 'checkpoint.interval=1:30:00'],
  [TYPED, 'failures=meta-rsc1'],
  ['llama3-405b-16k-degraded', 'cluster.nic.bandwidth=200 Gb/s'],
  ['serve-llama3-70b', 'serving.load.concurrency=64'],
  ['serve-llama3-70b', 'serving.load.input_tokens.mean=2048'],
  ['shared-backfill', 'scheduler.preemption.when=priority'],
]) {
  test(`a control does what --set ${setting} does`, async () => {
    const text = source === TYPED ? source : await nativeText('show', source);
    const expected = await nativeText(
      'check',
      save('before.yaml', text),
      '--set',
      setting,
      '--json',
    );
    const after = save('after.yaml', set(text, ...setting.split('=')));
    assert.equal(await nativeText('check', after, '--json'), expected);
  });
}

test('an edit keeps comments, anchors and spelling', () => {
  const text = set(set(TYPED, 'job.model', 'llama3-70b'), 'job.sequence_length', '8192');
  assert.equal(text, TYPED.replace('llama3-8b ', 'llama3-70b').replace('4096', '8192'));
});

test('clearing a key removes it, and the section that it leaves empty', () => {
  assert.equal(
    set(set(TYPED, 'recovery.spare_nodes', '2'), 'recovery.spare_nodes'),
    set(TYPED, 'name'),
  );
  assert.doesNotMatch(set(TYPED, 'cluster.fabric.kind'), /fabric/);
});

test('text that is not YAML is left alone', () => {
  assert.throws(() => set('cluster: {nodes: 2', 'seed', '1'), /not valid YAML/);
});

test('each control of each example is a key of the schema', async () => {
  for (const { name } of (await native('list', 'example')).entries) {
    const scenario = await native('check', name);
    const settings = kindOf(scenario)
      .settings(scenario)
      .flatMap(([, group]) => group);
    for (const [key] of settings.filter(Boolean)) assert.ok(keys.at(key.split('.')), key);
    assert.equal(kindOf(scenario) === KINDS.sharing, /^shared-|lesson-sharing/.test(name), name);
    assert.equal(kindOf(scenario) === KINDS.serving, /^serve-|lesson-queue/.test(name), name);
  }
});

test('the place of the cursor is found in text that is not finished', () => {
  for (const [before, path, key] of [
    ['', []],
    ['cluster:\n  nodes: 2\n', []],
    ['cluster:\n  nodes: 2\n\n  # a: {\n  ', ['cluster']],
    ['cluster:\n  nic:\n    count: 2\n  accelerator: ', ['cluster'], 'accelerator'],
    ['name: "a: {"\ncluster: {nic: {count: 2}, ', ['cluster']],
    ['cluster: {nodes: 2,\n  fabric: {kind: ', ['cluster', 'fabric'], 'kind'],
    [
      'failures:\n  sources:\n  - {mttf: 1 d}\n  - name: x\n    effect: ',
      ['failures', 'sources'],
      'effect',
    ],
    ['jobs: [{name: a}, {job: {', ['jobs', 'job']],
    ['job:\n  parallelism: {order: [tensor, ', ['job', 'parallelism'], 'order'],
  ]) {
    assert.deepEqual(placeAtEnd(before), { path, key }, before);
  }
});

test('an error is told from the warnings before it', () => {
  const message = 'scenario.yaml:14: job.parallelism: too many ranks.';
  const errors = `warning: scenario.yaml:3: long\n         and wrapped\n${message}\n`;
  assert.deepEqual(problemOf(errors), { message, line: 14, key: 'job.parallelism' });
  assert.equal(problemOf('trace.csv:7: no time.\n').line, undefined);
});

test('a file never replaces another', () => {
  const files = new Map([['config.json', Uint8Array.of(1)]]);
  assert.equal(freeName(files, 'config.json', Uint8Array.of(1)), 'config.json');
  assert.equal(freeName(files, 'config.json', Uint8Array.of(2)), 'config-2.json');
  assert.equal(freeName(files, 'scenario.yaml', Uint8Array.of(2)), 'scenario-2.yaml');
});

test("a link's flags stay words in the native command", () => {
  const work = { ...workOf(''), flags: { run: ['--set', 'name=$(id); `id`'] } };
  assert.match(nativeCommand(work), / --set 'name=\$\(id\); `id`' /);
});

const packed = (json) => `#1.${gzipSync(JSON.stringify(json)).toString('base64url')}`;

test('a link holds all of the work', async () => {
  const files = new Map([['größe.et', Uint8Array.from({ length: 256 }, (_, i) => i)]]);
  const work = {
    scenario: 'name: 名',
    command: 'compare',
    flags: { sweep: ['a'] },
    files,
    baseline: 'b',
    lesson: 'queue',
  };
  assert.deepEqual(await workOfLink(await linkOf(work)), work);
});

test('a bad link is refused by its cause', async () => {
  const good = { scenario: '', command: 'run', flags: {}, files: [] };
  await workOfLink(packed(good));
  await assert.rejects(workOfLink('#2.abc'), /format 2/);
  for (const link of [
    '#about',
    packed(good).slice(0, -4),
    packed({ ...good, command: 'validate' }),
    packed({ ...good, flags: { run: 'x' } }),
    packed({ ...good, files: [['../x', '']] }),
    packed({ ...good, scenario: ' '.repeat(21e6) }),
  ]) {
    await assert.rejects(workOfLink(link), /cut short or damaged/);
  }
  const noise = new Uint8Array(1e6).map(
    (
      (x) => () =>
        (x = Math.imul(x, 1103515245) + 12345) >>> 24
    )(1),
  );
  await assert.rejects(
    linkOf({ ...workOf(''), files: new Map([['a', noise]]) }),
    /too large for a link/,
  );
});
