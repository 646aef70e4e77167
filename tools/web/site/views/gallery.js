// Where work starts: the examples, the lessons, and what was opened before.
import { button } from '../../../report/page/lib/controls.js';
import { fill, h } from '../../../report/page/lib/dom.js';
import { KINDS } from '../scenario/kinds.js';
import { recentWork } from '../work/store.js';
import { lessons } from './lesson.js';

/**
 * @typedef {{name: string, description: string}} Example
 * @typedef {{example: (name: string) => void, lesson: (name: string) => void, recent: (id: string) => void}} Openers
 */

/**
 * The examples are named for their kind.
 * @param {string} name
 */
function kindOfExample(name) {
  if (name.startsWith('shared-')) return KINDS.sharing;
  return name.startsWith('serve-') ? KINDS.serving : KINDS.training;
}

/**
 * @param {HTMLDialogElement} dialog
 * @param {Example[]} examples
 * @param {Openers} open
 */
export function galleryView(dialog, examples, open) {
  /** @type {(title: string, about: string, onPress: () => void) => HTMLElement} */
  const choice = (title, about, onPress) => {
    const element = button('', () => (dialog.close(), onPress()), { class: 'choice' });
    fill(element, h('b', {}, title), h('span', {}, about));
    return element;
  };
  /** @type {(title: string, choices: HTMLElement[]) => HTMLElement | false} */
  const group = (title, choices) =>
    choices.length > 0 &&
    h('section', {}, h('h3', {}, title), h('div', { class: 'choices' }, choices));
  const ofKinds = Object.values(KINDS).map((kind) =>
    group(
      kind.title,
      examples
        .filter(({ name }) => !name.startsWith('lesson-') && kindOfExample(name) === kind)
        .map(({ name, description }) => choice(name, description, () => open.example(name))),
    ),
  );
  const ofLessons = group(
    'Lessons',
    lessons().map(({ name, title, about }) => choice(title, about, () => open.lesson(name))),
  );
  const show = (/** @type {string} */ title, /** @type {(HTMLElement | false)[]} */ groups) => {
    const close = button('Close', () => dialog.close());
    fill(dialog, h('header', {}, h('h2', { id: 'dialog-title' }, title), close), groups);
    dialog.showModal();
    dialog.scrollTop = 0;
  };
  return {
    showExamples: () => show('Start from an example', ofKinds),
    showLessons: () => show('Start a lesson', [ofLessons]),
    async showRecent() {
      const recent = await recentWork();
      const choices = (/** @type {boolean} */ own) =>
        recent
          .filter(({ isOwn }) => isOwn === own)
          .map(({ id, title, savedMs }) =>
            choice(title, new Date(savedMs).toLocaleString(), () => open.recent(id)),
          );
      show('Go back to earlier work', [
        group('Yours', choices(true)),
        group('Opened, and not changed', choices(false)),
      ]);
    },
  };
}
