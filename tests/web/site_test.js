// The site as a user drives it, in the browser that the first argument names.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, afterEach, test } from 'node:test';
import { readLessons } from '../../tools/report/dev/lessons.js';
import { linkOf, workOfLink } from '../../tools/web/site/work/link.js';
import { workOf } from '../../tools/web/site/work/work.js';
import { assertSame, native, nativeText, save } from './native.js';
import { until, visit } from './visitor.js';

const name = process.argv[2] ?? 'chromium';
const user = await visit(name);
const { page, succeeds, ending, text, press } = user;
const it = (claim, check) => test(`${name}: ${claim}`, check);
afterEach(() => assert.deepEqual(user.problems.splice(0), []));
after(() => user.browser.close());

const SMALL = 'llama3-8b-one-node';
const MARKUP = '</script><img src=x onerror=alert(1)><b id=bold>';
const field = (key) => `[name="${key}"]`;
const choose = (value) => page.click(`input[value=${value}]`);
const shownFigure = async (path, id) =>
  Number(await (await user.report(id)).$eval(`data[data-path="${path}"]`, (data) => data.value));

it('the first visit shows the example, with the native figures', async () => {
  await user.open();
  const expected = await native('run', 'llama3-405b-16k');
  assertSame(await shownFigure('step.time_s'), expected.step.time_s);
});

it('controls change the scenario, and the report follows', async () => {
  await user.start(SMALL);
  await succeeds(() => page.select(field('cluster.accelerator'), 'h200'));
  await succeeds(() => user.type(field('cluster.nodes'), '2'));
  const settings = [
    'cluster.accelerator=h200',
    'cluster.nodes=2',
    'name=My scenario',
    `description=Changed from the example ${SMALL}.`,
  ].flatMap((one) => ['--set', one]);
  const expected = await native('run', SMALL, ...settings);
  assertSame(await shownFigure('step.time_s'), expected.step.time_s);
  assertSame(await user.result(), expected);
  assertSame(await native('run', save('saved.yaml', await user.scenario())), expected);
  assert.match(await user.download('#save-report', 'report.html'), /^<!doctype html>[^]*h200/);
});

it('a wrong value marks its control, and the old report is not offered as the answer', async () => {
  assert.equal(await ending(() => user.type(field('cluster.nic.bandwidth'), '400')), 'failed');
  assert.match(
    await text('.problem'),
    /^scenario\.yaml:6: cluster\.nic\.bandwidth: 400 needs a unit/,
  );
  assert.deepEqual(await page.$$eval('[aria-invalid=true]', (all) => all.map((one) => one.name)), [
    'cluster.nic.bandwidth',
  ]);
  assert.ok(await page.$('body.is-stale #save-result[aria-disabled=true]'));
});

it('the editor shows an error at its line, and completes keys and values', async () => {
  await press('Go to line 6');
  assert.equal(await text('.cm-lintRange-error'), 'nic: {bandwidth: 400}');
  await succeeds(async () => {
    await page.keyboard.press('ArrowLeft');
    await page.keyboard.type(' Gb/s');
  });
  assert.equal(await page.$('.cm-lintRange-error'), null);
  await user.withControl('End');
  const accept = async (letters, word) => {
    await page.keyboard.type(letters);
    const first = () =>
      page.evaluate(() => document.querySelector('.cm-tooltip [aria-selected]')?.textContent);
    await until(async () => (await first()) === word);
    // The editor ignores a key that comes before the list can have been seen.
    await new Promise((resolve) => setTimeout(resolve, 150));
    await page.keyboard.press('Enter');
  };
  await accept('  recomp', 'recompute');
  await succeeds(() => accept('sel', 'selective'));
  assert.equal((await user.result()).scenario.job.recompute, 'selective');
  await choose('settings');
  assert.equal(await page.$eval(field('job.recompute'), (select) => select.value), 'selective');
});

it('a pinned result stands beside the next, and both survive a reload', async () => {
  const before = await user.result();
  await page.click('#pin');
  await succeeds(() => page.select(field('job.recompute'), 'full'));
  await succeeds(() => page.reload());
  const now = await user.result();
  assert.equal(now.scenario.job.recompute, 'full');
  assert.equal(await shownFigure('step.time_s', 'pinned-report'), before.step.time_s);
  const change = `+${(100 * (now.step.time_s / before.step.time_s - 1)).toFixed(1)}%`;
  assert.equal(await text('#differences tbody tr:last-child td'), change);
  await succeeds(() => press('Explain the difference'));
  const times = (await user.result()).designs.map(({ summary }) => summary.step_time_s);
  assert.deepEqual(times, [before.step.time_s, now.step.time_s]);
  await press('Unpin');
});

it('Back returns to the work that an example replaced', async () => {
  const before = await user.scenario();
  await user.start('synthetic-pipeline');
  await succeeds(() => page.evaluate(() => history.back()));
  assert.equal(await user.scenario(), before);
});

it('looking at examples never displaces work of your own', async () => {
  await succeeds(() => user.type(field('seed'), '12345'));
  const own = await user.scenario();
  for (let i = 0; i < 31; i++) {
    await page.evaluate(async () => {
      const entries = history.state.id;
      document.getElementById('examples').click();
      document.querySelector('.choice:nth-child(6)').click();
      while (history.state.id === entries) await new Promise(requestAnimationFrame);
    });
  }
  await user.start('My scenario', 'Recent');
  assert.equal(await user.scenario(), own);
});

it('each kind of scenario sweeps, plans and compares, with each objective on offer', async () => {
  for (const [example, commands] of [
    ['llama3-70b-fsdp', ['sweep', 'plan', 'compare', 'collective']],
    ['serve-crash', ['sweep', 'plan', 'compare']],
    ['shared-neighbours', ['sweep', 'compare']],
  ]) {
    await user.start(example);
    for (const command of commands) {
      await succeeds(() => choose(command));
      assert.match(await (await user.report()).title(), new RegExp(`goodputsim ${command}$`));
    }
    const offered = await page.$$eval('[name="--objective"] option', (all) =>
      all.map((one) => one.value),
    );
    const help = await nativeText('compare', '--help');
    for (const objective of offered.filter(Boolean))
      assert.match(help, new RegExp(`\\s${objective},?\\s`));
  }
  await succeeds(() => user.type(field('values'), 'fifo,conservative'));
  const vary = ['--vary', 'scheduler.policy=fifo,conservative'];
  assertSame(
    await user.result(),
    await native('compare', save('scenario.yaml', await user.scenario()), ...vary),
  );
});

it('long work shows progress, can be stopped, and the next work runs', async () => {
  await user.start('gpt3-175b-1k');
  await succeeds(() => choose('sweep'));
  await user.type(field('key'), 'seed');
  await user.type(field('values'), '1..20000:1');
  await page.waitForFunction(() => document.querySelector('progress:not([hidden])')?.value > 0);
  await press('Stop');
  assert.equal(await user.state(), 'stopped');
  await until(() => page.workers().length <= 1);
  await succeeds(() => choose('run'));
});

it('a scenario too large for a tab is refused, with its native command', async () => {
  await user.open(await linkOf(workOf('extends: lesson-young-daly')));
  assert.equal(await ending(() => user.type(field('flags'), '--replications 10M')), 'failed');
  assert.match(await text('.problem'), /too large for a browser tab/);
  assert.equal(
    await text('.problem pre'),
    'goodputsim run scenario.yaml --replications 10M --report report.html',
  );
  await succeeds(() => user.type(field('flags'), '--seed 2'));
});

const DROPS = [
  [
    'config.json',
    'a model',
    '{"model_type": "llama", "num_hidden_layers": 8}',
    ({ model }) =>
      assert.equal(
        model.parameters,
        2 * 32000 * 4096 + 4096 + 8 * (4 * 4096 ** 2 + 3 * 4096 * 11008 + 2 * 4096),
      ),
  ],
  [
    'my outages.csv',
    'a trace of failures',
    'time,node,duration\n5 h,12,1 h\n2 d,7,1 h\n',
    ({ run }) => assert.equal(run.interruptions.mean, 2),
  ],
  [
    'requests.csv',
    'a trace of requests',
    'arrival_s;input_tokens;output_tokens\n0;100;7\n1;50;4\n',
    ({ serving }) => assert.equal(serving.output_tokens, 11),
  ],
  [
    'jobs.csv',
    'a trace of jobs',
    'submit,runtime,nodes\n0 s,2 h,64\n1 h,1 h,1\n',
    ({ fleet }) => assert.equal(fleet.makespan_s, 3 * 3600),
  ],
  [
    'train.sh',
    'launch settings',
    `#SBATCH --nodes=2\n#SBATCH --gpus-per-node=h100:8\ntorchrun --nproc_per_node 8 --nnodes 2 pretrain_gpt.py --num-layers 12 --hidden-size 2048 --num-attention-heads 16 --seq-length 2048 --micro-batch-size 1 --global-batch-size 64 --vocab-size 32000 --tensor-model-parallel-size 2 --bf16\n`,
    ({ scenario }) =>
      assert.deepEqual([scenario.job.model.layers, scenario.job.parallelism.data], [12, 8]),
  ],
];
for (const [file, role, contents, check] of DROPS) {
  it(`a dropped ${file} is read as ${role}, and travels in a link`, async () => {
    await user.start(SMALL);
    await succeeds(() => user.drop({ [file]: contents }));
    assert.ok((await text('#notice')).startsWith(`Read ${file} as ${role}`));
    const result = await user.result();
    check(result);
    await page.click('#link');
    const link = await (await page.waitForSelector('#notice input')).evaluate((box) => box.value);
    await user.start('synthetic-pipeline');
    await user.open(new URL(link).hash);
    assert.deepEqual(await user.result(), result);
  });
}

it('a dropped trace takes the place of what the scenario inherits', async () => {
  for (const [example, [file, , contents, check]] of [
    ['serve-llama3-70b', DROPS[2]],
    ['shared-backfill', DROPS[3]],
    ['trace-policies', DROPS[1]],
  ]) {
    await user.open(await linkOf(workOf(`extends: ${example}`)));
    await succeeds(() => user.drop({ [file]: contents }));
    check(await user.result());
  }
});

it('files that are dropped together are all used', async () => {
  await user.start(SMALL);
  const [config, outages, , jobs] = DROPS.map(([file, , contents]) => ({ [file]: contents }));
  await succeeds(() => user.drop({ ...outages, ...jobs }));
  const { scenario } = await user.result();
  assert.deepEqual(
    [scenario.job_trace.file, scenario.failures.trace],
    ['jobs.csv', 'my outages.csv'],
  );
  const base = `extends: ${SMALL}\njob: {model: models/config.json}`;
  await succeeds(() =>
    user.drop({
      'base.yaml': `extends: ${SMALL}`,
      'big.yaml': base.replace(SMALL, 'base.yaml'),
      ...config,
    }),
  );
  DROPS[0][3](await user.result());
  const utf16 = save('wide.yaml', Buffer.from(`\uFEFFextends: ${SMALL}\nname: Café`, 'utf16le'));
  await succeeds(async () => (await page.$('#picker')).uploadFile(utf16));
  assert.equal((await user.result()).scenario.name, 'Café');
});

it('a link does not pass on a launch script', async () => {
  await succeeds(() => user.drop({ 'train.sh': `export TOKEN=secret\n${DROPS[4][2]}` }));
  await page.click('#link');
  const link = await (await page.waitForSelector('#notice input')).evaluate((box) => box.value);
  const { scenario, files } = await workOfLink(new URL(link).hash);
  assert.deepEqual([files.size, scenario.includes('secret')], [0, false]);
});

it('a difference is explained with the flags and the files that each result had', async () => {
  const work = (hours, seconds) => ({
    ...workOf('extends: lesson-young-daly\nfailures: {trace: t.csv}'),
    files: new Map([
      [
        't.csv',
        new TextEncoder().encode(`time,node\n${hours.map((at) => `${at} h,1\n`).join('')}`),
      ],
    ]),
    flags: { run: ['--set', `job.step_time=${seconds}s`] },
  });
  const results = [];
  for (const one of [work([5], 10), work([5, 9, 30], 20)]) {
    await user.open(await linkOf(one));
    results.push(await user.result());
    if (results.length === 1) await page.click('#pin');
  }
  assert.equal(
    await page.$eval(`${field('job.step_time')}:disabled`, (box) => box.placeholder),
    '20s, by a flag',
  );
  await succeeds(() => press('Explain the difference'));
  assertSame(
    (await user.result()).designs.map(({ summary }) => [summary.step_time_s, summary.time_s]),
    results.map(({ step, run }) => [step.time_s, run.wall_time_s.mean]),
  );
  await press('Unpin');
});

it('a file that no reader takes changes nothing, and each reader says why', async () => {
  const before = await user.scenario();
  await user.drop({ 'jobs.csv': 'submit,runtime,nodes\n0 s,soon,1\n' });
  await until(async () => (await text('#notice')).includes('could not be read'));
  assert.match(await text('#notice'), /As a trace of jobs.*jobs\.csv:2: .*soon/);
  assert.equal(await user.scenario(), before);
});

it('a saved result opens through the file picker, and gives itself', async () => {
  const saved = await native('run', 'serve-crash');
  await succeeds(async () =>
    (await page.$('#picker')).uploadFile(save('saved.json', JSON.stringify(saved))),
  );
  assertSame((await user.result()).serving, saved.serving);
});

it('links that earlier releases made still open', async () => {
  for (const { link, words, files } of JSON.parse(
    readFileSync(new URL('released_links.json', import.meta.url), 'utf8'),
  )) {
    await user.open(link);
    for (const [file, contents] of Object.entries(files)) save(file, contents);
    assertSame(await user.result(), await native(...words));
  }
});

it('a damaged link says so, and the earlier work stays', async () => {
  const before = await user.scenario();
  await user.open('#1.H4sIAAAA');
  assert.match(await text('#notice'), /cut short or damaged/);
  assert.equal(await user.scenario(), before);
});

it('text from a link or a file stays text', async () => {
  const scenario = `extends: ${SMALL}\nname: '${MARKUP}'\ndescription: '${MARKUP}'\n`;
  const files = new Map([[MARKUP.replace('/', ''), Uint8Array.of(1)]]);
  await user.open(
    await linkOf({
      ...workOf(scenario),
      files,
      lesson: MARKUP,
      flags: { run: ['--set', `question=${MARKUP}`] },
    }),
  );
  const report = await user.report();
  assert.equal(await report.$eval('h1', (title) => title.textContent), MARKUP);
  assert.equal(await report.$('img, #bold'), null);
  await user.start(MARKUP, 'Recent');
  assert.equal(
    await ending(() => user.drop({ '<img src=x>.yaml': `cluster: {'${MARKUP}': 1}` })),
    'failed',
  );
  assert.match(await text('#notice'), /Opened <img src=x>\.yaml/);
  assert.match(await text('.problem'), /<img src=x/);
  assert.equal(await page.$('img[src], #bold'), null);
});

it('each lesson is live, and asks its question', async () => {
  await press('Lessons');
  const titles = await page.$$eval('dialog .choice b', (all) => all.map((one) => one.textContent));
  await page.keyboard.press('Escape');
  assert.equal(titles.length, readLessons().length);
  for (const title of titles) {
    await user.start(title, 'Lessons');
    const asked = await (
      await user.report()
    ).$eval('.question', (question) => question.textContent);
    assert.ok(asked.includes('?'), title);
    assert.match(await text('#lesson'), /Question[^]*Show the answer/);
  }
});

it('in a replay a student fails a node and a switch, changes the policy, and meets the same failures', async () => {
  const scenario = `cluster: {accelerator: h100-sxm, nodes: 64, fabric: {kind: fat_tree, radix: 64}}
job: {step_time: 10 s, duration: 10 d}
failures: {sources: [{name: chance, mttf: 100 d, repair: 1 h}]}
checkpoint: {interval: 4 h, write_time: 1 min}
replications: 1`;
  const failures = async () => {
    const log = await nativeText('run', save('live.yaml', await user.scenario()), '--events', '-');
    return log
      .split('\n')
      .filter((row) => /,fault,.*chance/.test(row))
      .map((row) => row.split(',')[0]);
  };
  const inReport = (action) => succeeds(async () => action(await user.report()));
  await user.open(await linkOf(workOf(scenario)));
  const [before, first] = [await failures(), await user.result()];
  assert.ok(before.length >= 3);
  await inReport(async (frame) =>
    (await frame.$('.racer .fails')).click({ offset: { x: 10, y: 30 } }),
  );
  await inReport(async (frame) => (await frame.$('::-p-text(Fail switch)')).click());
  await inReport((frame) => frame.select('[aria-label="Checkpoint interval"]', '30 min'));
  const last = await user.result();
  assert.deepEqual(
    last.scenario.failures.incidents.map((one) => ['node' in one, 'switch' in one]),
    [
      [true, false],
      [false, true],
    ],
  );
  assert.equal(last.scenario.checkpoint.interval, '30 min');
  assert.notEqual(last.run.goodput.mean, first.run.goodput.mean);
  assert.deepEqual(await failures(), before);
  await succeeds(() => page.select(field('failures'), 'llama3'));
  assert.deepEqual(
    (await user.result()).scenario.failures.incidents,
    last.scenario.failures.incidents,
  );
});

it('the keyboard alone opens an example, changes it, and pins it', async () => {
  const tabTo = async (selector) => {
    for (
      let presses = 0;
      !(await page.evaluate((wanted) => document.activeElement.matches(wanted), selector));
      presses++
    ) {
      assert.ok(presses < 80, `Tab does not reach ${selector}`);
      await page.keyboard.press('Tab');
    }
  };
  await user.open();
  await tabTo('#examples');
  await page.keyboard.press('Enter');
  await tabTo('.choice:nth-child(2)');
  await succeeds(() => page.keyboard.press('Enter'));
  await tabTo(field('seed'));
  await succeeds(() => page.keyboard.type('7\n'));
  await tabTo('#pin');
  await page.keyboard.press('Enter');
  assert.equal((await user.result()).seed, 7);
  assert.match(await text('#differences'), /same/);
});

it('on a phone each pane fits the screen, in both themes', async () => {
  await page.setViewport({ width: 360, height: 740 });
  const themes = new Set();
  for (const pane of ['report', 'pinned', 'scenario']) {
    await choose(pane);
    const beyond = await page.$$eval('button, input, select, iframe', (all) =>
      all
        .filter((one) => one.getBoundingClientRect().right > innerWidth)
        .map((one) => one.outerHTML),
    );
    assert.deepEqual(beyond, []);
    await page.click('#theme');
    themes.add(await page.$eval('html', (root) => root.dataset.theme));
  }
  assert.equal(themes.size, 2);
  const chosen = await page.$eval('html', (root) => root.dataset.theme);
  await succeeds(() => page.reload());
  await choose('report');
  assert.equal(await (await user.report()).$eval('html', (root) => root.dataset.theme), chosen);
});

it('nothing was sent anywhere, and no other host was asked', () => {
  const own =
    /^GET \/some\/folder\/((main\.js|worker\.js|site\.css|goodputsim\.wasm)\?build=\w+)?$/;
  assert.deepEqual(
    user.server.requests.filter((request) => !own.test(request)),
    [],
  );
  assert.ok(user.requests.length > 0);
  const elsewhere = (address) =>
    !/^(blob|data|about):/.test(address) && !address.startsWith(user.server.address);
  assert.deepEqual(user.requests.filter(elsewhere), []);
});
