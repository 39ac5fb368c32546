// The editor's buttons, completions and draft. They read the text straight from the editor, whose
// frame has our origin, and a click sends it together with the action.

// Each saved draft is a rerun, which a whole class that is typing would otherwise ask for at every word.
const PAUSE_MS = 900;
const REPEAT_MS = 800;

function findEditor() {
  const frame = document.querySelector(".st-key-editor iframe");
  return frame?.contentDocument?.querySelector(".ace_editor")?.env?.editor;
}

function send(state, tool) {
  const editor = findEditor();
  const button = state.data.buttons.find((each) => each.tool === tool);
  if (!editor || !button || button.disabled) return;
  const sql = editor.getValue();
  // A quick answer moves the session on between the two halves of a double click or key press,
  // so the same action counts again only once its answer has been on screen for a moment.
  const { last } = state;
  if (last?.tool === tool && last.sql === sql && performance.now() - last.at < REPEAT_MS) return;
  state.last = { tool, sql, at: performance.now() };
  editor.completer?.detach();
  clearTimeout(editor.unsaved);
  editor.unsaved = null;
  const { position, visit } = state.data;
  state.setStateValue("click", { tool, sql, position, visit, at: Date.now() });
}

function saveDraft(editor) {
  clearTimeout(editor.unsaved);
  if (editor.unsaved) editor.toolbar.setStateValue("draft", { sql: editor.getValue(), at: Date.now() });
  editor.unsaved = null;
}

// Puts in the text that the app has sent, and marks the place of an error.
function obey(state, editor) {
  const { replacement, marker } = state.data;
  if (replacement && state.replaced !== replacement.id) {
    state.replaced = replacement.id;
    if (editor.getValue() !== replacement.text) editor.setValue(replacement.text, -1);
  }
  const row = marker?.sql === editor.getValue() ? marker.line - 1 : null;
  if (editor.markedRow === row) return;
  editor.markedRow = row;
  editor.session.setAnnotations(row === null ? [] : [{ row, type: "error", text: "The error is on this line." }]);
  if (row === null || editor.markedSql === marker.sql) return;
  editor.markedSql = marker.sql;
  // The app counts characters, and the editor halves of them.
  editor.gotoLine(marker.line, [...editor.session.getLine(row)].slice(0, marker.column - 1).join("").length);
}

// Gives an editor our completions, draft and Ctrl+Enter. Its frame loads late and may be replaced.
function adopt(state) {
  const editor = findEditor();
  state.root.dataset.ready = Boolean(editor);
  if (!editor) return;
  const isNew = !editor.toolbar;
  editor.toolbar = state;
  obey(state, editor);
  if (!isNew) return;
  const names = {
    getCompletions(_editor, session, { row, column }, prefix, offer) {
      const before = session.getLine(row).slice(0, column - prefix.length);
      const wantsTable = /\b(from|join|update|into|table)\s+$/i.test(before);
      const fitting = editor.toolbar.data.words.filter(([, kind]) => !wantsTable || kind === "table");
      offer(null, fitting.map(([value, meta]) => ({ value, meta })));
    },
  };
  editor.completers = [names];
  editor.on("change", () => {
    clearTimeout(editor.unsaved);
    editor.unsaved = setTimeout(() => saveDraft(editor), PAUSE_MS);
  });
  editor.on("blur", () => saveDraft(editor));
  // The component's own "Apply" button.
  editor.container.ownerDocument.querySelector("button")?.style.setProperty("display", "none");
  // The component's own margin and line height leave a gap, and cut off underscores.
  editor.container.ownerDocument.body.style.margin = "0";
  editor.container.style.lineHeight = "1.4";
  editor.container.parentElement.style.cssText = "box-shadow: none; background: none";
  editor.container.style.border = "1px solid rgb(128 148 156 / 0.3)";
  editor.container.style.boxSizing = "border-box";
  editor.renderer.updateFontSize();
  editor.textInput.getElement().setAttribute("aria-label", "SQL editor");
  // Capturing, because the component binds this key for itself.
  editor.container.ownerDocument.addEventListener(
    "keydown",
    (event) => {
      // Enter starts a new line, unless the person has moved to a completion; Tab takes one.
      if (event.key === "ArrowDown" || event.key === "ArrowUp") editor.choosing = true;
      else if (event.key !== "Enter") editor.choosing = false;
      // Ace filters a moment after each key, so a quick Tab would replace too few letters.
      const { completer } = editor;
      if (event.key === "Tab" && completer?.activated) completer.updateCompletions(true);
      if (event.key !== "Enter") return;
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        event.stopImmediatePropagation();
        if (!event.repeat) send(editor.toolbar, editor.toolbar.data.shortcut);
      } else if (!editor.choosing) {
        editor.completer?.detach();
      }
    },
    true,
  );
}

function draw(state) {
  const { root, data } = state;
  for (const spec of data.buttons) {
    let button = root.querySelector(`[data-tool="${spec.tool}"]`);
    if (!button) {
      button = document.createElement("button");
      button.dataset.tool = spec.tool;
      button.onclick = (event) => event.detail < 2 && send(state, spec.tool);
      root.insertBefore(button, root.lastElementChild);
    }
    button.textContent = spec.label;
    button.title = spec.help;
    button.disabled = spec.disabled;
    button.className = spec.primary ? "primary" : "";
  }
  root.lastElementChild.textContent = data.hint;
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".toolbar");
  const state = (root.state ??= { root });
  if (state.last && state.data.position !== data.position) state.last.at = performance.now();
  Object.assign(state, { data, setStateValue });
  draw(state);
  adopt(state);
  clearInterval(state.timer);
  state.timer = setInterval(() => adopt(state), 100);
  return () => clearInterval(state.timer);
}
