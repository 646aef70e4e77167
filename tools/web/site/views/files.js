// The files beside the scenario, and the command that runs it all natively.
import { button } from '../../../report/page/lib/controls.js';
import { fill, h, note } from '../../../report/page/lib/dom.js';
import { download } from '../../../report/page/lib/download.js';
import { bytes, counted } from '../../../report/page/lib/format.js';
import { inputsOf, nativeCommand } from '../work/work.js';

/** @import {Files, Work} from '../work/work.js' */

/**
 * @param {HTMLElement} parent
 * @param {Files} files
 * @param {(files: Files) => void} onChange
 */
export function showFiles(parent, files, onChange) {
  const rows = [...files].map(([name, data]) => {
    const others = () => onChange(new Map([...files].filter(([other]) => other !== name)));
    const remove = button('Remove', others, { 'aria-label': `Remove ${name}` });
    return h('li', {}, h('code', {}, name), note(bytes(data.length)), remove);
  });
  parent.hidden = rows.length === 0;
  fill(parent, h('h2', {}, `${counted(rows.length, 'file')} for the scenario`), h('ul', {}, rows));
}

/**
 * Buttons for all that the command reads, and the command.
 * @param {Work} work
 */
export function nativeRecipe(work) {
  const saves = [...inputsOf(work)].map(([name, data]) => button(name, () => download(name, data)));
  return [
    h('div', { class: 'controls' }, 'Save in one folder:', ...saves),
    h('pre', { class: 'command' }, nativeCommand(work)),
  ];
}
