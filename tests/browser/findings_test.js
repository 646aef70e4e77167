// A page says what the terminal says: the same best, the same doubts about it, and the same units.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { save, terminal, withReport } from './reports.js';

save('service.json', {
  cluster: { accelerator: 'h100-sxm', nodes: 1 },
  serving: { synthetic: { service_time: '0.5 s' }, load: { rate: '5/s' } },
});

for (const [name, job] of Object.entries({
  slow: { recompute: 'full' },
  one: { parallelism: { zero: 1 } },
  three: { parallelism: { zero: 3 } },
}))
  save(`${name}.json`, { extends: 'llama3-8b-one-node', job });

// A command, and what its finding must say.
const FINDINGS = [
  // 1F1B has exactly the bubble of GPipe.
  ['compare lesson-bubble --vary job.schedule=gpipe,1f1b', /330 ms a step \(a tie with .*1f1b\)/],
  ['sweep synthetic-pipeline --vary seed=1,2,3', /\(a tie with 2 other points\)/],
  // The close pair is the second and the third, which no verdict sets against each other.
  [
    'compare slow.json one.json three.json',
    /one.json leads three.json in time by less than the model's error on that difference/,
  ],
  ['plan llama3-8b-one-node', /by less than the model's error on the gap.*: 2 \(/],
  ['plan service.json', /^Cheapest that is stable: .* on 3 accelerators/],
  ['compare service.json --vary serving.replicas=1,2', /^None is best/],
];

for (const [command, finding] of FINDINGS) {
  test(command, () =>
    withReport(command, async ({ page, json }) => {
      const sentences = await page.locator('.finding p').allInnerTexts();
      assert.match(sentences.join(' '), finding);
      const told = `${await terminal(command)} ${json.warnings.join(' ')}`;
      for (const sentence of sentences) assert.ok(told.includes(sentence.slice(0, -1)), sentence);
    }),
  );
}

for (const [sizes, unit] of [
  ['1KiB..64MiB', 'MiB'],
  ['1MB..64MB', 'MB'],
  ['1kB,1GiB', 'MiB'],
]) {
  const command = `collective lesson-ring-tree --op all_reduce --size ${sizes}`;
  test(`the units of ${command}`, () =>
    withReport(command, async ({ page }) => {
      const told = await terminal(command);
      const crossover = await page.locator('.verdict data').innerText();
      assert.ok(crossover.endsWith(` ${unit}`) && told.includes(`crossover: ${crossover}.`));
      for (const size of await page.locator('#sizes td:first-child').allInnerTexts())
        assert.ok(told.includes(` ${size} ring `), size);
    }));
}

test('small amounts of money have no exponent', () => {
  const command = 'compare lesson-bubble --vary job.synthetic.forward=10ms,10.1ms';
  return withReport(command, async ({ page }) => {
    const [amount] = /\+\$0\.0000\d+/.exec(await page.locator('#design-2').innerText());
    assert.ok((await terminal(command)).includes(` ${amount} `));
  });
});
