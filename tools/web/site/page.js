// The fixed parts of index.html: its elements, the panes that take turns, and the theme.
import { toggleTheme } from '../../report/page/lib/theme.js';

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @param {() => unknown} action
 */
export function onPress(id, action) {
  element(id).addEventListener('click', () => {
    if (element(id).getAttribute('aria-disabled') !== 'true') action();
  });
}

/**
 * The style sheet shows the panes that the checked radio buttons name.
 * @param {'settings' | 'yaml' | 'scenario' | 'report'} value
 */
export function showPane(value) {
  /** @type {HTMLElement} */ (document.querySelector(`input[value=${value}]`)).click();
}

/** @param {() => void} onChange */
export function setUpTheme(onChange) {
  const root = document.documentElement;
  // A browser may forbid storage. Then the choice lasts until the next reload.
  const storage = (/** @type {() => unknown} */ use) => {
    try {
      return use();
    } catch {
      return undefined;
    }
  };
  const chosen = storage(() => localStorage.getItem('theme'));
  if (chosen && chosen !== root.dataset.theme) toggleTheme();
  new MutationObserver(onChange).observe(root, { attributeFilter: ['data-theme'] });
  onPress('theme', () => {
    toggleTheme();
    storage(() => localStorage.setItem('theme', root.dataset.theme ?? ''));
  });
}

/**
 * Files come by the button, or by a drop anywhere.
 * @param {(files: File[]) => void} onFiles
 */
export function takeFiles(onFiles) {
  const picker = /** @type {HTMLInputElement} */ (element('picker'));
  onPress('open', () => picker.click());
  picker.addEventListener('change', () => {
    onFiles([...(picker.files ?? [])]);
    picker.value = '';
  });
  // The cover lies over the editor and the report's frame, which would take the drop themselves.
  const cover = element('cover');
  const showCover = () => (cover.hidden = false);
  addEventListener(
    'dragenter',
    (event) => event.dataTransfer?.types.includes('Files') && showCover(),
  );
  addEventListener('message', ({ data }) => data?.dragging && showCover());
  cover.addEventListener('dragleave', () => (cover.hidden = true));
  cover.addEventListener('click', () => (cover.hidden = true));
  addEventListener('dragover', (event) => cover.hidden || event.preventDefault());
  const onDrop = (/** @type {DragEvent} */ event) => {
    cover.hidden = true;
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    event.stopPropagation();
    onFiles([...event.dataTransfer.files]);
  };
  addEventListener('drop', onDrop, { capture: true });
}
