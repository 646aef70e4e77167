// Where the browsers are, and how Chromium is kept off the network.
import { execFileSync } from 'node:child_process';

const OFF = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'];
export const CHROMIUM_FLAGS = OFF.map((name) => `--disable-${name}`);

/** @param {string} program */
function onPath(program) {
  return execFileSync('which', [program], { encoding: 'utf8' }).trim();
}

export const chromiumPath = () => process.env.CHROMIUM || onPath('chromium-headless-shell');
export const firefoxPath = () => process.env.FIREFOX || onPath('firefox-esr');
