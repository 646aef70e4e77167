// A report's link to the site that shows it (tools/web), where the simulator can run again.
// The site names the report's frame with a Setup, and listens for Messages. A file on its own has
// no host, and all of this does nothing.

/**
 * One change to the scenario. `value` takes the place of what is at `path`, and without one the key
 * is removed.
 * @typedef {{path: (string | number)[], value?: unknown}} Edit
 */
/** @typedef {{dark: boolean, editable: boolean, kept: Record<string, unknown>}} Setup */
/** @typedef {{edits?: Edit[], keep?: Record<string, unknown>, drawn?: boolean, dragging?: boolean}} Message */

export const FRAME_NAME_PREFIX = 'goodputsim:';

/** @type {Setup | undefined} */
export const host =
  window.parent !== window && window.name.startsWith(FRAME_NAME_PREFIX)
    ? JSON.parse(window.name.slice(FRAME_NAME_PREFIX.length))
    : undefined;

/** @param {Message} message */
export function tellHost(message) {
  if (host) window.parent.postMessage(message, '*');
}

/**
 * Asks the site to change the scenario, and to replace this report with the next.
 * Offer it only if `host?.editable`.
 * @param {Edit[]} edits
 */
export function changeScenario(...edits) {
  tellHost({ edits });
}

/**
 * Leaves a value for the next report, such as a slider's place, which reads it with `kept`.
 * @param {string} name
 * @param {unknown} value Anything that JSON can hold.
 */
export function keep(name, value) {
  tellHost({ keep: { [name]: value } });
}

/** @param {string} name */
export function kept(name) {
  return host?.kept[name];
}

// The site takes the files that are dropped, also over its frame.
addEventListener('dragenter', (event) => {
  if (event.dataTransfer?.types.includes('Files')) tellHost({ dragging: true });
});
