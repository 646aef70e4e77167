// Reports in the frame of a site, which replaces each with the next.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withSite } from './mock_site.js';

const valuesOf = (frame) => frame.locator('.slider output').allInnerTexts();

test("a link scrolls to its section, and a sweep's choices hold where they still apply", () =>
  withSite(
    'sweep --vary job.microbatches=2,4,8 --vary job.schedule=gpipe,1f1b',
    { extends: 'lesson-bubble' },
    async ({ page, frame, next }) => {
      await frame.getByRole('link', { name: 'Timeline' }).press('Enter');
      assert.equal(page.frames()[1].url(), 'about:srcdoc');
      assert.equal(await frame.locator(':focus').getAttribute('id'), 'timeline');
      const [sliders, timeline] = await Promise.all(
        ['.sliders', '#timeline'].map((one) => frame.locator(one).boundingBox()),
      );
      assert.ok(timeline.y >= sliders.y + sliders.height && timeline.y < 150);

      for (const slider of await frame.getByRole('slider').all()) await slider.press('End');
      const menu = (name) => frame.getByRole('combobox', { name });
      await menu('Figure').selectOption('Pipeline bubble');
      await menu('Against').selectOption('job.schedule');
      await next('sweep --vary job.schedule=gpipe,zero_bubble --vary job.microbatches=1,8,16');
      assert.deepEqual(await valuesOf(frame), ['gpipe', '8']);
      assert.equal(await menu('Figure').inputValue(), 'Pipeline bubble');
      assert.equal(await menu('Against').inputValue(), 'job.schedule');
    },
  ));

test("a collective's size and ranks hold", () =>
  withSite(
    'collective --op all_reduce --size 1MB,2MB --ranks 4,8',
    { extends: 'lesson-ring-tree' },
    async ({ frame, next }) => {
      await frame.getByRole('slider', { name: 'Message size' }).press('Home');
      await frame.getByRole('slider', { name: 'Ranks' }).press('End');
      await next('collective --op all_reduce --size 1kB,1MB,1GB --ranks 2..16');
      assert.deepEqual(await valuesOf(frame), ['1.00 MB', '8']);
    },
  ));

test("a service's load holds", () =>
  withSite(
    'run',
    { extends: 'lesson-queue', serving: { load: { requests: 2000 } } },
    async ({ frame, next }) => {
      const first = await valuesOf(frame);
      await frame.getByRole('slider', { name: 'Load' }).press('Home');
      const chosen = await valuesOf(frame);
      assert.notDeepEqual(chosen, first);
      await next('run --set serving.slo.latency=2s');
      assert.deepEqual(await valuesOf(frame), chosen);
    },
  ));
