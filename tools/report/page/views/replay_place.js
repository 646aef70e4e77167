// Where the reader is in a replay, which the site's next report takes over.
import { host, keep, kept } from '../lib/host.js';

// The site may show the report some frames after it is drawn, and only then can it take the focus.
const MOST_FRAMES_TO_SHOW = 60;

/** @param {Element} control */
function nameOf(control) {
  return control.ariaLabel ?? control.getAttribute('name') ?? control.textContent;
}

/**
 * Call it before the player's controls are made, and `keepTime` whenever it changes.
 * @param {import('./player.js').Player} player
 */
export function restoreTime(player) {
  const { time = player.time, view = player.view, speed } = Object(kept('replay.time'));
  Object.assign(player, { time: Math.min(time, player.end), view });
  if (speed >= player.speed / 100 && speed <= player.end / 3) player.speed = speed;
}

/** @param {import('./player.js').Player} player */
export function keepTime({ time, view, speed, playing }) {
  if (!playing) keep('replay.time', { time, view, speed });
}

/**
 * Before a change that comes from the replay itself.
 * @param {HTMLElement} section
 * @param {import('./player.js').Player} player
 */
export function keepFocus(section, player) {
  player.jump(player.time);
  const control = section.querySelector(':focus');
  keep('replay.focus', {
    name: control && nameOf(control),
    top: section.getBoundingClientRect().top,
  });
}

/**
 * Only the very next report takes it, so that an edit in the site's editor keeps its own.
 * @param {HTMLElement} section
 */
export function restoreFocus(section) {
  const place = Object(kept('replay.focus'));
  if (!host || place.top === undefined) return;
  const controls = [...section.querySelectorAll('button, select, input')];
  const target = controls.find((control) => nameOf(control) === place.name) ?? section;
  const attempt = (/** @type {number} */ frames) => {
    const drawn = document.body.dataset.drawnMs !== undefined;
    if (drawn && frames === 0) {
      keep('replay.focus', null);
      // What is above the replay may have grown or shrunk.
      scrollBy({ top: section.getBoundingClientRect().top - place.top, behavior: 'instant' });
    }
    if (drawn && target instanceof HTMLElement) target.focus({ preventScroll: true });
    const done = drawn && document.hasFocus() && document.activeElement === target;
    if (!done && frames < MOST_FRAMES_TO_SHOW)
      requestAnimationFrame(() => attempt(drawn ? frames + 1 : 0));
  };
  attempt(0);
}
