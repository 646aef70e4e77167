// Pages under a finger. That tables fit a phone is checked for every page, in check_page.js.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { painted } from '../../tools/report/dev/browser.js';
import { withReport } from './reports.js';

const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** Scrolls to the element, and gives the point at those shares of its width and height. */
async function pointIn(page, selector, across, down) {
  const element = page.locator(selector).first();
  await element.evaluate((one) => one.scrollIntoView({ block: 'center' }));
  await painted(page);
  const { x, y, width, height } = await element.boundingBox();
  return { x: x + across * width, y: y + down * height };
}

/** Two fingers move from 60 pixels apart to 120. */
async function spread(page, { x, y }) {
  const session = await page.context().newCDPSession(page);
  const touch = (type, reach) =>
    session.send('Input.dispatchTouchEvent', {
      type,
      touchPoints: reach ? [x - reach, x + reach].map((at, id) => ({ x: at, y, id })) : [],
    });
  await touch('touchStart', 30);
  for (const reach of [40, 50, 60]) await touch('touchMove', reach);
  await touch('touchEnd');
  await painted(page);
}

test('the first tap on each picture shows its figures', () =>
  withReport(
    'sweep synthetic-pipeline --vary job.microbatches=4,8,12',
    async ({ page }) => {
      const tooltip = page.locator('.tooltip');
      for (const [selector, across, down, text] of [
        ['#timeline .surface', 0.5, 0.1, /^stage 0, rank 0, at /],
        ['#fabric .surface', 0.5, 0.95, /The busiest of about/],
        // This tap also chooses the point, and so draws the page anew.
        ['#trend .surface', 0.55, 0.45, /job.microbatches = 8/],
        ['#fleet-law .stack div', 0.5, 0.5, /^Compute/],
      ]) {
        const { x, y } = await pointIn(page, selector, across, down);
        await page.touchscreen.tap(x, y);
        await painted(page);
        assert.ok(await tooltip.isVisible(), selector);
        assert.match(await tooltip.textContent(), text);
      }
      await page.locator('#fleet-law h2').tap();
      assert.ok(await tooltip.isHidden());
    },
    PHONE,
  ));

test('a pinch zooms the timeline, and elsewhere the page', () =>
  withReport(
    'run lesson-bubble',
    async ({ page }) => {
      await spread(page, await pointIn(page, '#timeline .surface', 0.6, 0.3));
      // Half of 330 ms.
      assert.match(await page.locator('#timeline output').textContent(), /^165 ms from /);
      // Headless Chromium does not zoom a page by touch, but it says where a phone would.
      const held = await page.$$eval('*', (all) =>
        all
          .filter((one) => getComputedStyle(one).touchAction !== 'auto')
          .map((one) => one.ariaLabel),
      );
      assert.match(held.join('|'), /^Timeline[^|]*$/);
      assert.doesNotMatch(
        await page.getAttribute('[name=viewport]', 'content'),
        /maximum|scalable/,
      );
    },
    PHONE,
  ));
