// The scenario's text, with completion from the schema and the program's error at its line.
import { acceptCompletion, autocompletion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { Annotation, EditorState } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { completionFrom } from '../scenario/completion.js';

const NOT_TYPED = Annotation.define();

const COLOURS = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: 'var(--accent)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

/**
 * @param {HTMLElement} parent
 * @param {import('../scenario/schema.js').Keys} keys
 * @param {(text: string) => void} onType
 */
export function editorView(parent, keys, onType) {
  const extensions = [
    lineNumbers(),
    lintGutter(),
    history(),
    yaml(),
    syntaxHighlighting(COLOURS),
    autocompletion({
      override: [completionFrom(keys)],
      icons: false,
      activateOnCompletion: ({ apply }) => String(apply).endsWith(' '),
    }),
    // Otherwise Tab leaves the editor, as it does any control.
    keymap.of([{ key: 'Tab', run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ 'aria-label': 'The scenario, as YAML' }),
    EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      const isTyped = !transactions.some((change) => change.annotation(NOT_TYPED));
      if (docChanged && isTyped) onType(state.doc.toString());
    }),
  ];
  const view = new EditorView({ parent });
  const lineAt = (/** @type {number} */ line) =>
    view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines));
  return {
    /** Another scenario, with nothing to undo. */
    open(/** @type {string} */ doc) {
      view.setState(EditorState.create({ doc, extensions }));
    },
    /** A change from elsewhere, which can be undone. */
    replace(/** @type {string} */ insert) {
      if (insert === view.state.doc.toString()) return;
      const changes = { from: 0, to: view.state.doc.length, insert };
      view.dispatch({ changes, annotations: NOT_TYPED.of(true) });
    },
    /** @param {import('../engine/error.js').Problem} [problem] */
    mark(problem) {
      /** @type {import('@codemirror/lint').Diagnostic[]} */
      const errors = [];
      if (problem?.line !== undefined) {
        const { from, to, text } = lineAt(problem.line);
        const start = from + Math.max(text.search(/\S/), 0);
        errors.push({ from: start, to, severity: 'error', message: problem.message });
      }
      view.dispatch(setDiagnostics(view.state, errors));
    },
    goTo(/** @type {number} */ line) {
      view.dispatch({ selection: { anchor: lineAt(line).to }, scrollIntoView: true });
      view.focus();
    },
  };
}
