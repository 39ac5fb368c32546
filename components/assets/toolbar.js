// The editor's buttons, completions and draft. They read the text straight from the editor, whose
// frame has our origin, and a click sends it together with the action.

// Each saved draft is a write to disk, which a whole class that is typing would otherwise ask for at every word.
const PAUSE_MS = 900;
const REPEAT_MS = 800;
const PHONE = matchMedia("(max-width: 640px), (pointer: coarse)");
const HIGHLIGHT = ".bp-edit { position: absolute; z-index: 4; background: rgb(217 115 13 / 0.25); border-bottom: 2px solid #d9730d; }";

const isAway = () => document.body.classList.contains("bp-away");

function findEditor(state) {
  const frame = document.querySelector(`.st-key-${state.data.key} iframe`);
  return frame?.contentDocument?.querySelector(".ace_editor")?.env?.editor;
}

// The highlighted parts, counted in characters as the app counts. All of the text is no selection.
function selected(editor) {
  const offset = (end) => [...editor.session.getTextRange({ start: { row: 0, column: 0 }, end })].length;
  const ranges = editor.selection.getAllRanges().filter((each) => !each.isEmpty());
  if (ranges.length === 1 && editor.getSelectedText().trim() === editor.getValue().trim()) return [];
  return ranges.map(({ start, end }) => [offset(start), offset(end)]).sort((a, b) => a[0] - b[0]);
}

function report(state, editor, kind, more) {
  clearTimeout(editor.unsaved);
  editor.unsaved = null;
  state.reported = { sql: editor.getValue(), visit: state.data.visit, at: Date.now(), ...more };
  state.setStateValue(kind, state.reported);
}

function send(state, tool) {
  const editor = findEditor(state);
  const button = state.data.buttons.find((each) => each.tool === tool);
  if (!editor || !button || button.disabled) return;
  const click = { tool, sql: editor.getValue(), spans: selected(editor), position: state.data.position };
  // A quick answer moves the session on between the two halves of a double click or key press,
  // so the same action counts again only once its answer has been on screen for a moment.
  const { last } = state;
  const action = JSON.stringify([tool, click.sql, click.spans]);
  if (last?.action === action && performance.now() - last.at < REPEAT_MS) return;
  state.last = { action, at: performance.now() };
  editor.completer?.detach();
  if (isAway()) state.held = click;
  else report(state, editor, "click", click);
}

// A button outside the toolbar changes the text, so each click waits for the answer to the last.
function sendQueued(state, editor) {
  const waits = state.awaited?.visit === state.data.visit && state.awaited.at > (state.data.answered ?? 0);
  if (waits || isAway() || !state.queued.length) return;
  report(state, editor, "click", { tool: state.queued.shift(), spans: [], position: state.data.position });
  state.awaited = state.reported;
}

async function saveDraft(editor) {
  if (!editor.unsaved || isAway()) return;
  const state = editor.toolbar;
  const { key, post_to: address } = state.data;
  if (!address) return report(state, editor, "draft");
  clearTimeout(editor.unsaved);
  editor.unsaved = null;
  const sql = editor.getValue();
  const posting = fetch(address, { method: "POST", body: JSON.stringify({ sql, at: Date.now() }) });
  const saved = (await posting.catch(() => null))?.status === 204;
  if (saved && localStorage.getItem(key) === sql) localStorage.removeItem(key);
  if (!saved && !isAway() && findEditor(state) === editor) report(state, editor, "draft");
}

function noteChange(editor) {
  const state = editor.toolbar;
  state.held = state.reported = editor.highlighted = null;
  clearTimeout(editor.unsaved);
  editor.unsaved = setTimeout(() => saveDraft(editor), PAUSE_MS);
  localStorage.setItem(state.data.key, editor.getValue());
}

// Sends what the app has missed, and forgets what it has stored.
function catchUp(state, editor) {
  const { key, visit, stored } = state.data;
  // The page can learn of a restart before the toolbar does, and the app ignores an old visit.
  if (isAway() || visit !== (window.birdplayTab?.data.visit ?? visit)) return void (state.visit = null);
  if (state.held) report(state, editor, "click", state.held);
  else if (state.visit !== visit && localStorage.getItem(key) === editor.getValue()) report(state, editor, "draft");
  Object.assign(state, { visit, held: null });
  if (!stored.includes(state.reported?.at)) return;
  if (localStorage.getItem(key) === state.reported.sql) localStorage.removeItem(key);
  state.reported = null;
}

const sameText = (one, other) => one.replace(/\r\n?/g, "\n") === other.replace(/\r\n?/g, "\n");

// The app counts characters, and the editor rows and halves of characters.
function positionOf(sql, offset) {
  const lines = [...sql].slice(0, offset).join("").split(/\r\n?|\n/);
  return { row: lines.length - 1, column: lines.at(-1).length };
}

// Until the app has seen new typing, anchors keep each highlight on its words.
function highlight(state, editor) {
  const { sql, spans } = state.data.highlights ?? { sql: editor.getValue(), spans: {} };
  const wanted = JSON.stringify([sql, spans]);
  if (editor.highlighted === wanted || !sameText(sql, editor.getValue())) return;
  const { session } = editor;
  const before = editor.highlights ?? {};
  for (const { id, range } of Object.values(before)) {
    session.removeMarker(id);
    [range.start, range.end].forEach((anchor) => anchor.detach());
  }
  Object.assign(editor, { highlighted: wanted, highlights: {} });
  for (const [tool, span] of Object.entries(spans)) {
    const range = editor.getSelectionRange().clone();
    [range.start, range.end] = span.map((offset) => session.doc.createAnchor(positionOf(sql, offset)));
    editor.highlights[tool] = { range, id: session.addMarker(range, "bp-edit", "text") };
  }
  const [first] = Object.keys(spans);
  if (!(first in before) && !editor.isFocused()) reveal(editor, first);
}

function reveal(editor, tool) {
  const range = editor?.highlights?.[tool]?.range;
  if (range) editor.renderer.scrollCursorIntoView(range.start.getPosition(), 0.5);
}

// An edit that adds words can push them past the editor's last visible line.
function revealChange(editor, before) {
  const after = editor.getValue();
  let same = 0;
  while (same < after.length && after.at(-1 - same) === before.at(-1 - same)) same++;
  editor.renderer.scrollCursorIntoView(editor.session.doc.indexToPosition(after.length - same), 0.5);
}

// Puts in the text that the app has sent, and marks the place of an error.
function obey(state, editor) {
  const { replacement, marker } = state.data;
  if (replacement && state.replaced !== replacement.id) {
    state.replaced = replacement.id;
    const text = editor.getValue();
    const top = editor.session.getScrollTop();
    if (text !== replacement.text && text === (replacement.only ?? text)) {
      editor.setValue(replacement.text, -1);
      if (replacement.only) {
        editor.session.setScrollTop(top);
        revealChange(editor, text);
      }
    }
  }
  highlight(state, editor);
  const row = marker?.sql === editor.getValue() ? marker.line - 1 : null;
  if (editor.markedRow === row) return;
  editor.markedRow = row;
  editor.session.setAnnotations(row === null ? [] : [{ row, type: "error", text: "The error is on this line." }]);
  if (row === null || editor.markedSql === marker.sql) return;
  editor.markedSql = marker.sql;
  // Moving the cursor would end the selection, and the next run would take the whole text.
  if (selected(editor).length) return;
  // The app counts characters, and the editor halves of them.
  editor.gotoLine(marker.line, [...editor.session.getLine(row)].slice(0, marker.column - 1).join("").length);
}

// The editor's frame loads late and may be replaced.
function adopt(state) {
  const editor = findEditor(state);
  state.root.dataset.ready = Boolean(editor);
  if (editor) {
    const isNew = !editor.toolbar;
    editor.toolbar = state;
    if (isNew) equip(editor);
    obey(state, editor);
    catchUp(state, editor);
    sendQueued(state, editor);
  }
  draw(state, editor);
}

// Gives an editor our completions, draft and Ctrl+Enter.
function equip(editor) {
  const names = {
    getCompletions(_editor, session, { row, column }, prefix, offer) {
      const before = session.getLine(row).slice(0, column - prefix.length);
      const wantsTable = /\b(from|join|update|into|table)\s+$/i.test(before);
      const fitting = editor.toolbar.data.words.filter(([, kind]) => !wantsTable || kind === "table");
      offer(null, fitting.map(([value, meta]) => ({ value, meta })));
    },
  };
  editor.completers = [names];
  editor.on("change", () => noteChange(editor));
  // At once, or a button that still says "selection" would run the whole text.
  editor.on("changeSelection", () => draw(editor.toolbar, editor));
  const unsent = localStorage.getItem(editor.toolbar.data.key);
  if (unsent !== null && unsent !== editor.getValue()) editor.setValue(unsent, 1);
  editor.on("blur", () => saveDraft(editor));
  // The component's own "Apply" button.
  editor.container.ownerDocument.querySelector("button")?.style.setProperty("display", "none");
  // The component's own margin and line height leave a gap, and cut off underscores.
  editor.container.ownerDocument.body.style.margin = "0";
  editor.container.style.lineHeight = "1.4";
  editor.container.parentElement.style.cssText = "box-shadow: none; background: none";
  editor.container.style.border = "1px solid rgb(128 148 156 / 0.3)";
  editor.container.style.boxSizing = "border-box";
  editor.container.ownerDocument.head.insertAdjacentHTML("beforeend", `<style>${HIGHLIGHT}</style>`);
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

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function draw(state, editor) {
  const { root, data } = state;
  const partly = editor && selected(editor).length > 0;
  for (const spec of data.buttons) {
    let button = root.querySelector(`[data-tool="${spec.tool}"]`);
    if (!button) {
      button = document.createElement("button");
      button.dataset.tool = spec.tool;
      button.onclick = (event) => event.detail < 2 && send(state, spec.tool);
      root.insertBefore(button, root.lastElementChild);
    }
    write(button, partly && spec.selects ? spec.label.replace(/^\S+/, "$& selection") : spec.label);
    button.title = spec.help;
    button.disabled = spec.disabled;
    button.className = spec.primary ? "primary" : "";
  }
  const hint = PHONE.matches ? data.phone_hint : data.hint;
  write(root.lastElementChild, state.held ? "This is sent as soon as birdplay is back." : hint);
}

function main({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".toolbar");
  const state = (root.state ??= { root, queued: [] });
  if (state.last && state.data.position !== data.position) state.last.at = performance.now();
  Object.assign(state, { data, setStateValue });
  adopt(state);
  const timer = setInterval(() => adopt(state), 100);
  const listening = new AbortController();
  const { signal } = listening;
  const toolOf = ({ target }) => target.closest?.("[data-editor-tool]")?.dataset.editorTool;
  const pointedAt = ({ target }) => target.closest?.(".bp-edit")?.querySelector("[data-editor-tool]");
  document.addEventListener("click", (event) => event.detail < 2 && toolOf(event) && state.queued.push(toolOf(event)), { signal });
  for (const name of ["pointerover", "focusin"]) {
    document.addEventListener(name, (event) => reveal(findEditor(state), pointedAt(event)?.dataset.editorTool), { signal });
  }
  return () => (listening.abort(), clearInterval(timer));
}
