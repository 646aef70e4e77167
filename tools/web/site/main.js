// Starts the site, and opens work: from a link, the browser's store, an example, a lesson or a file.
import { button } from '../../report/page/lib/controls.js';
import { h } from '../../report/page/lib/dom.js';
import { loadSimulator } from './engine/simulator.js';
import { element, onPress, showPane, takeFiles } from './page.js';
import { readDropped } from './scenario/dropped.js';
import { markedAsChanged } from './scenario/edit.js';
import { Keys } from './scenario/schema.js';
import { galleryView } from './views/gallery.js';
import { lessonNamed } from './views/lesson.js';
import { noticeView, remarkLists } from './views/notice.js';
import { linkOf, workOfLink } from './work/link.js';
import { loadPinned, loadWork, recentWork } from './work/store.js';
import { freeName, workOf } from './work/work.js';
import { startWorkbench } from './workbench.js';

/** @import {Command, Work} from './work/work.js' */

const FIRST_EXAMPLE = 'llama3-405b-16k';

const notice = noticeView(element('notice'));
const sayError = (/** @type {Error} */ error) => notice.say(error.message);
// Where a browser forbids storage, the first attempt to save says so.
const nothingStored = () => undefined;

async function start() {
  const { simulator, ask } = await loadSimulator();
  const keys = new Keys(JSON.parse((await ask(['schema', '--extended'])).out));
  const examples = JSON.parse((await ask(['list', 'example', '--json'])).out).entries;
  const example = async (/** @type {string} */ name) => workOf((await ask(['show', name])).out);

  const ownText = (/** @type {string} */ text) => markedAsChanged(text, keys, examples);
  /** Back leads to the work before. */
  const open = (/** @type {Work} */ work, isOwn = false) => {
    notice.clear();
    history.pushState({ id: session.open(work, { isOwn }) }, '', location.pathname);
  };
  const pinned = await loadPinned().catch(nothingStored);
  const session = startWorkbench({ simulator, keys, notice, open, ownText, pinned });

  // What this entry of the history names. A new tab starts from a copy of the latest work.
  async function openAddress() {
    const linked = location.hash.length > 1 && (await workOfLink(location.hash).catch(sayError));
    const id = history.state?.id;
    const own = !linked && id && (await loadWork(id).catch(nothingStored));
    if (own) return void session.open(own, { id });
    if (id && !linked)
      notice.say('That work is no longer kept in this browser. This is the latest.');
    const [latest] = (await recentWork().catch(nothingStored)) ?? [];
    const work =
      linked || (latest && (await loadWork(latest.id))) || (await example(FIRST_EXAMPLE));
    history.replaceState({ id: session.open(work) }, '', location.pathname);
    if (linked) showPane(work.lesson ? 'scenario' : 'report');
  }
  addEventListener('popstate', () => (notice.clear(), openAddress().catch(sayError)));

  const gallery = galleryView(/** @type {HTMLDialogElement} */ (element('dialog')), examples, {
    example: (name) => example(name).then(open, sayError),
    async lesson(lesson) {
      const [command, name, ...flags] = lessonNamed(lesson)?.words ?? [];
      const work = await example(name);
      open({
        ...work,
        lesson,
        command: /** @type {Command} */ (command),
        flags: { [command]: flags },
      });
      showPane('scenario');
      element('scenario').scrollTop = 0;
    },
    recent: (id) => loadWork(id).then((work) => work && open(work), sayError),
  });
  onPress('examples', gallery.showExamples);
  onPress('lessons', gallery.showLessons);
  onPress('recent', () => gallery.showRecent().catch(sayError));

  /** @param {File[]} files */
  async function openFiles(files) {
    notice.say('Reading…');
    const context = { work: session.work, resolved: session.resolved, keys, ask, ownText };
    const { work, said, remarks, unused } = await readDropped(context, files);
    if (work !== context.work) open(work, true);
    const keep = () => {
      const kept = new Map(session.work.files);
      for (const [name, data] of unused) kept.set(freeName(kept, name, data), data);
      session.change({ files: kept });
      notice.clear();
    };
    const offer = `Keep ${unused.size > 1 ? 'them' : 'it'}, to name in the YAML`;
    notice.say(said.join(' '), unused.size > 0 && button(offer, keep), ...remarkLists(remarks));
  }
  takeFiles((files) => files.length > 0 && openFiles(files).catch(sayError));

  async function shareLink() {
    const address = new URL(await linkOf(session.work), location.href).href;
    const box = h('input', { type: 'text', readonly: '', value: address, 'aria-label': 'Link' });
    // A page that is not served securely has no clipboard.
    const copied = await navigator.clipboard?.writeText(address).then(
      () => true,
      () => false,
    );
    notice.say(
      `${copied ? 'Copied' : 'Copy'} this link. It holds the scenario, its files and the command.`,
      box,
    );
    box.select();
  }
  onPress('link', () => shareLink().catch(sayError));

  await openAddress();
  document.body.classList.remove('is-loading');
}

start().catch((/** @type {Error} */ error) => {
  element('loading').textContent =
    location.protocol === 'file:'
      ? 'A browser runs the simulator only from a server. In this folder, run: python3 -m http.server'
      : `The simulator could not start: ${error.message}. It needs a browser of 2024 or later.`;
});
