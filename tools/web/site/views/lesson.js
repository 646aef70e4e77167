// The lessons of docs/lessons, which tools/web/write_index.js puts in the page as templates.
import { fill } from '../../../report/page/lib/dom.js';

export function lessons() {
  return [...document.querySelectorAll('template')].map(({ dataset, content }) => ({
    name: dataset.name ?? '',
    title: dataset.title ?? '',
    about: dataset.about ?? '',
    /** @type {string[]} The command, the example and the flags. */
    words: JSON.parse(dataset.words ?? '[]'),
    content,
  }));
}

/** @param {string | undefined} name */
export function lessonNamed(name) {
  return lessons().find((lesson) => lesson.name === name);
}

/**
 * @param {HTMLElement} parent
 * @param {string | undefined} name
 */
export function showLesson(parent, name) {
  const lesson = lessonNamed(name);
  parent.hidden = !lesson;
  fill(parent, lesson?.content.cloneNode(true));
}
