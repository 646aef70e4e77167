// Prints the site's index.html: site/index.html, with each lesson of docs/lessons as a template.
// Usage: node write_index.js BUILD_NAME
import { readFileSync } from 'node:fs';
import { Marked } from 'marked';
import { split } from 'shlex';

const read = (/** @type {string} */ path) => readFileSync(new URL(path, import.meta.url), 'utf8');

// The report takes the place of the command and the picture. The manual's pages are not on the site.
const markdown = new Marked({
  renderer: {
    code: () => '',
    image: () => '',
    link({ tokens }) {
      return this.parser.parseInline(tokens);
    },
  },
});

/** @param {string} text */
function attribute(text) {
  return `"${text.replaceAll('&', '&amp;').replaceAll('"', '&quot;')}"`;
}

/** @param {string} text */
function html(text) {
  return markdown.parse(text, { async: false }).replaceAll('<p></p>', '');
}

/** @param {RegExpExecArray} row Of the table in the lessons' README. */
function template([, title, name, about]) {
  const text = read(`../../docs/lessons/${name}.md`);
  const parts = /^# .*\n([^]*)^## Question\n([^]*)^## Answer\n([^]*)/m.exec(text);
  const command = /```sh\ngoodputsim ([^]*?)\s+--report/.exec(text);
  if (!parts || !command) throw new Error(`${name}.md needs a command, a Question and an Answer.`);
  const words = JSON.stringify(split(command[1].replaceAll('\\\n', ' ')));
  const data = Object.entries({ name, title, about, words });
  return `<template ${data.map(([key, value]) => `data-${key}=${attribute(value)}`).join(' ')}>
    ${html(`## ${title}`)}${html(parts[1])}<h3>Question</h3>${html(parts[2])}
    <details><summary>Show the answer, for the settings that the lesson starts with</summary>${html(parts[3])}</details>
  </template>`;
}

const rows = read('../../docs/lessons/README.md').matchAll(
  /^\| \[(.+)\]\((.+)\.md\) \| (.+) \|$/gm,
);
const page = read('site/index.html').replaceAll('{{build}}', process.argv[2]);
process.stdout.write(page.replace('{{lessons}}', () => [...rows].map(template).join('\n')));
