// A sheet is HTML from the app that is patched in place, so typing, focus and scrolling survive.
// Whatever is done in one joins a queue, and stays there, even over a reload, until the app has it.

const PAUSE_MS = 350;
const RESEND_MS = 3000;
const STORAGE = "birdplay-unsent";
const FIELDS = "input, textarea, select";

const shared = (window.birdplaySheets ??= { queue: JSON.parse(sessionStorage[STORAGE] ?? "[]"), step: 0 });

function keep() {
  sessionStorage[STORAGE] = JSON.stringify(shared.queue);
  document.body.classList.toggle("bp-unsaved", shared.queue.length > 0);
}

function send() {
  clearTimeout(shared.timer);
  if (!shared.queue.length || !shared.report) return;
  for (const each of shared.queue) each.sent = true;
  shared.report("acts", { acts: structuredClone(shared.queue), at: Date.now() });
  shared.timer = setTimeout(send, RESEND_MS);
}

function act(deed, at, field) {
  shared.step = Math.max(shared.step + 1, Date.now());
  const last = shared.queue.at(-1);
  if (field && last?.field === field && !last.sent) shared.queue.pop();
  shared.queue.push({ tab: shared.tab, step: shared.step, at, deed, field });
  keep();
  clearTimeout(shared.timer);
  if (field) shared.timer = setTimeout(send, PAUSE_MS);
  else send();
}

function patchField(old, fresh) {
  if (shared.queue.some((each) => each.field === old.dataset.do)) return;
  // What is typed next is an edit of this version.
  delete old.at;
  // The app trims or refuses some texts, and must not do so under the person's fingers.
  const moved = old.saved !== fresh.value && old.value.trim() !== fresh.value.trim();
  if (old.value !== fresh.value && (moved || old !== document.activeElement)) old.value = fresh.value;
  old.saved = fresh.value;
}

function patch(old, fresh) {
  const [olds, freshes] = [old, fresh].map((each) => [...each.childNodes]);
  olds.slice(freshes.length).forEach((each) => each.remove());
  freshes.forEach((node, place) => {
    const was = olds[place];
    if (!was) return old.append(node);
    const identity = (each) => [each.nodeName, each.id, each.matches?.(FIELDS) && each.dataset.do].join();
    const relisted = node.nodeName === "SELECT" && was.textContent !== node.textContent;
    if (identity(was) !== identity(node) || relisted) return was.replaceWith(node);
    if (!node.attributes) return was.data === node.data || (was.data = node.data);
    if (node.matches(FIELDS)) return patchField(was, node);
    for (const { name } of [...was.attributes]) if (name !== "open" && !node.hasAttribute(name)) was.removeAttribute(name);
    for (const { name, value } of node.attributes) if (was.getAttribute(name) !== value) was.setAttribute(name, value);
    patch(was, node);
  });
}

// Never under a pressed mouse button, which would lose its click or its selection.
function redraw(sheet) {
  if (shared.pressed || !sheet.data) return;
  const template = document.createElement("template");
  template.innerHTML = sheet.data.markup;
  patch(sheet, template.content);
  sheet.at = sheet.data.at;
  sheet.data = null;
  const chosen = sheet.querySelector("[data-reveal]");
  if (chosen && chosen.dataset.reveal !== sheet.revealed) chosen.scrollIntoView({ block: "nearest" });
  sheet.revealed = chosen?.dataset.reveal;
}

// In code points, as the app counts, and only as far as it lies in the text where it began.
function selected() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const touched = [...document.querySelectorAll("[data-text]")].filter((each) => range.intersectsNode(each));
  const text = touched.find((each) => each.contains(selection.anchorNode)) ?? (touched.length === 1 && touched[0]);
  if (!text) return null;
  const length = (words) => [...words].length;
  const offset = (node, within, otherwise) => {
    if (!text.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(text, 0);
    before.setEnd(node, within);
    return length(before.toString());
  };
  const span = [offset(range.startContainer, range.startOffset, 0), offset(range.endContainer, range.endOffset, length(text.textContent))];
  return [...text.textContent].slice(...span).join("").trim() ? { text, span } : null;
}

// The field may not be drawn yet. What is typed meanwhile is held for it, and is no shortcut.
function focusLater(selector) {
  const wish = (shared.wish = { typed: "", until: Date.now() + RESEND_MS });
  const attempt = () => {
    const field = !shared.queue.length && [...document.querySelectorAll(selector)].at(-1);
    if (!field && Date.now() < wish.until) return setTimeout(attempt, 30);
    shared.wish = null;
    if (!field) return;
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
    if (wish.typed) document.execCommand("insertText", false, wish.typed);
  };
  setTimeout(attempt, shared.queue.length ? 200 : 0);
}

function pressKey(event) {
  const { key, target, ctrlKey, metaKey, shiftKey } = event;
  if (target.closest?.(`${FIELDS}, [role=dialog]`)) return key === "Escape" && target.blur();
  if (event.altKey || (key === "Enter" && target.closest?.("button, a, summary"))) return;
  const name = ctrlKey || metaKey ? `ctrl+${shiftKey ? "shift+" : ""}${key.toLowerCase()}` : key.toLowerCase();
  const shortcut = shared.keys[name];
  if (!shortcut && !(shared.wish && name.length === 1)) return;
  event.preventDefault();
  event.stopPropagation();
  if (shared.wish) shared.wish.typed += name.length === 1 ? key : "";
  else if (event.repeat) return;
  else if (shortcut[0] === "focus") focusLater(shortcut[1]);
  else act(shortcut, shared.at);
}

function listen() {
  const listening = new AbortController();
  const on = (name, handle) => window.addEventListener(name, handle, { signal: listening.signal, capture: true });
  const sheetOf = (element) => element.closest?.(".bp-sheet");
  on("keydown", pressKey);
  on("focusout", send);
  on("input", ({ target }) => {
    if (!sheetOf(target) || !target.dataset.do) return;
    target.saved ??= target.defaultValue;
    act([...JSON.parse(target.dataset.do), target.value], (target.at ??= sheetOf(target).at), target.dataset.do);
  });
  on("pointerdown", ({ button, target }) => (shared.pressed = button === 0 && !target.closest("select")));
  const release = () => {
    const found = shared.pressed && selected();
    shared.selecting = Boolean(found);
    if (found) act(["select", found.text.dataset.text, ...found.span], sheetOf(found.text).at);
    if (found) getSelection().removeAllRanges();
    shared.pressed = false;
    setTimeout(() => document.querySelectorAll(".bp-sheet").forEach(redraw));
  };
  for (const name of ["pointerup", "pointercancel"]) on(name, release);
  on("click", ({ target, detail }) => {
    const control = sheetOf(target) && target.closest(`[data-do]:not(${FIELDS})`);
    if (!control || detail > 1 || (detail && shared.selecting)) return;
    act(JSON.parse(control.dataset.do), sheetOf(control).at);
    // Or Enter would press it again, in place of its own work.
    if (detail) control.blur();
    if (control.dataset.focus) focusLater(control.dataset.focus);
  });
  return listening;
}

export default function ({ data, parentElement, setStateValue }) {
  if (data.markup !== undefined) {
    const sheet = parentElement.querySelector(".bp-sheet");
    sheet.data = data;
    return redraw(sheet);
  }
  const first = !shared.report;
  Object.assign(shared, { tab: data.tab, at: data.at, keys: data.keys, report: setStateValue });
  shared.queue = shared.queue.filter((each) => !data.received.includes(each.step));
  keep();
  shared.listening?.abort();
  const listening = (shared.listening = listen());
  if (first) send();
  return () => {
    listening.abort();
    if (shared.listening === listening) shared.report = null;
  };
}
