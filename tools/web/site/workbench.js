// Joins the views to a session: what they show of it, and what they may change.
import { fill, h } from '../../report/page/lib/dom.js';
import { download } from '../../report/page/lib/download.js';
import { element, onPress, setUpTheme, showPane } from './page.js';
import { edited } from './scenario/edit.js';
import { Session } from './session.js';
import { editorView } from './views/editor.js';
import { nativeRecipe, showFiles } from './views/files.js';
import { frameView } from './views/frame.js';
import { figuresOf } from './views/headline.js';
import { showLesson } from './views/lesson.js';
import { pinnedView } from './views/pinned.js';
import { settingsView } from './views/settings.js';
import { statusView } from './views/status.js';
import { studyView } from './views/study.js';
import { comparisonOf } from './work/comparison.js';
import { savePinned } from './work/store.js';
import { REPORT_FILE, SCENARIO_FILE } from './work/work.js';

/** @import {Edit} from '../../report/page/lib/host.js' */
/** @import {Pinned} from './work/store.js' */
/** @import {Work} from './work/work.js' */

/**
 * @param {object} parts
 * @param {import('./engine/simulator.js').Simulator} parts.simulator
 * @param {import('./scenario/schema.js').Keys} parts.keys
 * @param {ReturnType<typeof import('./views/notice.js').noticeView>} parts.notice
 * @param {(work: Work, isOwn: boolean) => void} parts.open
 * @param {(text: string) => string} parts.ownText
 * @param {Pinned | undefined} parts.pinned
 */
export function startWorkbench({ simulator, keys, notice, open, ownText, pinned }) {
  const { say } = notice;
  /** @type {import('./engine/error.js').Problem | undefined} */
  let problem;
  let shownCommand = '';
  let hasWarnedOfStorage = false;

  /** @param {() => void} action */
  const attempt = (action) => {
    try {
      action();
    } catch (error) {
      say(/** @type {Error} */ (error).message);
    }
  };
  /** @param {Edit[]} edits */
  const edit = (edits) =>
    attempt(() =>
      session.change({ scenario: ownText(edited(session.work.scenario, keys, edits)) }),
    );
  const notSaved = () => {
    if (!hasWarnedOfStorage)
      say('This browser will not store your work. Download it before you leave.');
    hasWarnedOfStorage = true;
  };
  /** @param {Pinned | undefined} result */
  const pin = (result) => {
    pinned = result;
    savePinned(result).catch(notSaved);
    showResult();
  };

  const editor = editorView(element('yaml'), keys, (scenario) =>
    session.change({ scenario }, true),
  );
  const settings = settingsView(element('settings'), keys, (one) => edit([one]));
  const study = studyView(element('study'), (change, isTyping) => session.change(change, isTyping));
  const frame = frameView(element('report'), 'The report', edit);
  const status = statusView(element('status'), {
    stop: () => session.stop(),
    run: () => session.change({}),
    goTo(line) {
      showPane('scenario');
      showPane('yaml');
      editor.goTo(line);
    },
  });
  const beside = pinnedView(
    { summary: element('differences'), report: element('pinned-report') },
    {
      unpin: () => (pin(undefined), element('pin').focus()),
      restore: () => pinned && open(pinned.work, true),
      explain: () =>
        attempt(() => pinned && session.result && open(comparisonOf(pinned, session.result), true)),
    },
  );

  function showScenario() {
    const { work, resolved } = session;
    settings.show(work, resolved, problem?.key);
    study.show(work, resolved);
    fill(
      element('setting-keys'),
      settings.keys().map((value) => h('option', { value })),
    );
  }

  // A report of other settings stays in sight, but never as if it were the answer.
  function showResult() {
    const { result } = session;
    document.body.classList.toggle('is-stale', !result);
    for (const id of ['pin', 'save-result', 'save-report'])
      element(id).setAttribute('aria-disabled', String(!result));
    beside.show(pinned, result?.data);
  }

  /** @param {import('./engine/error.js').Problem | undefined} found */
  function markProblem(found) {
    problem = found;
    editor.mark(found);
    showScenario();
  }

  const session = new Session(simulator, {
    changed(work, isNew) {
      if (isNew) {
        editor.open(work.scenario);
        showLesson(element('lesson'), work.lesson);
        frame.show('');
      }
      if (isNew || work.command !== shownCommand) shownCommand = '';
      notice.clearLink();
      editor.replace(work.scenario);
      showFiles(element('files'), work.files, (files) => session.change({ files }));
      fill(element('native'), nativeRecipe(work));
      problem = undefined;
      showScenario();
      showResult();
      status.running();
    },
    resolved: showScenario,
    progress: status.progress,
    done({ work, data, report, seconds }) {
      if (work.command !== shownCommand) frame.forget();
      shownCommand = work.command;
      frame.show(report);
      markProblem(undefined);
      showResult();
      status.done(seconds, figuresOf(data));
    },
    failed(found) {
      markProblem(found);
      status.failed(found);
    },
    tooLarge(work) {
      markProblem(undefined);
      status.tooLarge(work);
    },
    stopped: status.stopped,
    notSaved,
  });

  setUpTheme(() => (frame.redraw(), beside.redraw()));
  onPress('pin', () => {
    const { work, json, report } = /** @type {Pinned} */ (session.result);
    pin({ work, json, report });
  });
  onPress('save-scenario', () => download(SCENARIO_FILE, session.work.scenario));
  onPress('save-result', () => download('result.json', session.result?.json ?? ''));
  onPress('save-report', () => download(REPORT_FILE, session.result?.report ?? ''));
  return session;
}
