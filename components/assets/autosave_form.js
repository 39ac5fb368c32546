// A form is HTML from the app that is patched in place, so typing, focus and scrolling survive.
// Whatever is done in one joins a queue, and stays there, even over a reload, until the app has it.

const PAUSE_MS = 350;
const RESEND_MS = 3000;
const BURST_MS = 300;
// As long as a slow typist takes from one letter to the next.
const LETTER_MS = 800;
const TYPING_MS = 1500;
// Keys that may follow each other at speed. Any other run of keys is a word.
const COMMANDS = /^(?:(.)\1*|[cm]+|[\djk][\djkcm]*.?)$/;
const STORAGE = "birdplay-unsent";
const FIELDS = "input, textarea, select";

const shared = (window.birdplayForms ??= { queue: JSON.parse(sessionStorage[STORAGE] ?? "[]"), step: 0, burst: "" });

function keep() {
  sessionStorage[STORAGE] = JSON.stringify(shared.queue);
  document.body.classList.toggle("bp-unsaved", Boolean(shared.queue.length || shared.burst));
}

function send() {
  clearTimeout(shared.timer);
  if (!shared.queue.length || !shared.report) return;
  for (const each of shared.queue) each.sent = true;
  shared.report("acts", { acts: structuredClone(shared.queue), at: Date.now() });
  shared.timer = setTimeout(send, RESEND_MS);
}

function act(command, at, field, splices = []) {
  shared.step = Math.max(shared.step + 1, Date.now());
  const last = shared.queue.at(-1);
  if (field && last?.field === field && !last.sent) splices = [...(shared.queue.pop().splices ?? []), ...splices];
  shared.queue.push({ tab: shared.tab, step: shared.step, at, deed: command, field, splices });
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
    if (was.asDrawn && was.asDrawn === node.outerHTML) return; // A grid that has only been sorted.
    delete was.asDrawn;
    for (const { name } of [...was.attributes]) if (name !== "open" && !node.hasAttribute(name)) was.removeAttribute(name);
    for (const { name, value } of node.attributes) if (was.getAttribute(name) !== value) was.setAttribute(name, value);
    patch(was, node);
  });
}

// Never under a pressed mouse button, which would lose its click or its selection.
function redraw(form) {
  if (shared.pressed || !form.data) return;
  const template = document.createElement("template");
  template.innerHTML = form.data.markup;
  patch(form, template.content);
  form.at = form.data.at;
  form.data = null;
  const chosen = form.querySelector("[data-reveal]");
  if (chosen && chosen.dataset.reveal !== form.revealed) chosen.scrollIntoView({ block: "nearest" });
  form.revealed = chosen?.dataset.reveal;
  const first = form.querySelector(".autofocus textarea");
  if (first && !first.offered && !document.activeElement.matches(FIELDS)) first.focus();
  if (first) first.offered = true;
  // The field that was being typed in has been drawn anew.
  if (shared.field?.isConnected === false) [...form.querySelectorAll("textarea")].filter((each) => each.dataset.do === shared.field.dataset.do).forEach(enter);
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

// A selection with the mouse in the field that writes a text counts as one in that text.
function selectedInField() {
  const field = shared.pressedOn;
  const text = field?.matches("textarea") && field.closest("[data-source]");
  if (!text || !field.value.slice(field.selectionStart, field.selectionEnd).trim()) return null;
  return { text, span: [field.selectionStart, field.selectionEnd].map((end) => [...field.value.slice(0, end)].length) };
}

// What one input did to a field, in code points. Only the caret tells "ab" typed before "ab" from after.
function splice(field) {
  const { value, start } = field.prior;
  const [old, fresh] = [[...value], [...field.value]];
  const most = Math.min(old.length, fresh.length);
  const behind = Math.min(most, [...field.value.slice(field.selectionEnd)].length);
  let [head, tail] = [0, 0];
  while (tail < behind && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const ahead = Math.min(most - tail, [...value.slice(0, start)].length);
  while (head < ahead && old[head] === fresh[head]) head++;
  const continues = shared.typedIn === field;
  shared.typedIn = field;
  return [head, old.length - tail, fresh.slice(head, fresh.length - tail).join(""), continues];
}

function enter(field) {
  field.focus();
  if (field.closest(".prefilled")) field.select();
  else field.setSelectionRange(field.value.length, field.value.length);
}

// The field may not be drawn yet. What is typed meanwhile is held for it, however long the app takes.
function focusLater(selector) {
  const wish = (shared.wish = { typed: "", since: Date.now() });
  const attempt = () => {
    if (shared.wish !== wish) return;
    if (shared.queue.length) wish.since = Date.now();
    const drawn = (each) => each.closest(".bp-form").at.handled === shared.at.handled;
    const field = !shared.queue.length && [...document.querySelectorAll(selector)].filter(drawn).at(-1);
    if (!field && Date.now() < wish.since + RESEND_MS) return setTimeout(attempt, 30);
    shared.wish = null;
    if (!field) return wish.typed && stray();
    enter(field);
    if (wish.typed) document.execCommand("insertText", false, wish.typed);
    wish.next?.();
  };
  attempt();
}

function perform(shortcut) {
  if (shortcut[0] !== "focus") return act(shortcut, shared.at);
  if (shortcut.length > 2) act(shortcut.slice(2), shared.at);
  focusLater(shortcut[1]);
}

function endBurst() {
  clearTimeout(shared.burstTimer);
  const keys = shared.burst;
  shared.burst = "";
  for (const each of keys) if (shared.keys[each]) perform(shared.keys[each]);
  keep();
}

function setStray(on) {
  clearTimeout(shared.strayTimer);
  shared.stray = on;
  document.body.classList.toggle("bp-stray", on);
}

// Somebody is typing with no field to type in. No key is a shortcut until they stop.
function stray() {
  shared.burst = "";
  keep();
  setStray(true);
  shared.strayTimer = setTimeout(setStray, TYPING_MS, false);
}

// A letter waits a moment, since only the next key tells a shortcut from the start of a word.
function pressLetter({ key, shiftKey, repeat }) {
  const name = key.toLowerCase();
  const shortcut = shared.keys[name];
  if (shared.stray || shared.field?.isConnected === false) return stray();
  if (repeat) return;
  if (!shortcut || (shiftKey && key.toUpperCase() !== name) || !COMMANDS.test(shared.burst + name)) return stray();
  shared.burst += name;
  keep();
  clearTimeout(shared.burstTimer);
  if (shortcut[0] === "focus") endBurst();
  else shared.burstTimer = setTimeout(endBurst, /^[\djk]/.test(shared.burst) ? BURST_MS : LETTER_MS);
}

function pressKey(event) {
  const { key, target, ctrlKey, metaKey, shiftKey } = event;
  if (/^(Arrow|Home|End|Page)/.test(key)) shared.typedIn = null;
  if (key === "Escape") {
    shared.field = shared.wish = null;
    setStray(false);
  }
  if (target.closest?.(`${FIELDS}, [role=dialog]`)) return key === "Escape" && target.blur();
  if (!key || !Object.keys(shared.keys).length) return;
  const typing = shared.wish || shared.stray;
  // These press a button, or scroll.
  if (!typing && ((key === " " && !shared.burst) || (key === "Enter" && target.closest?.("button, a, summary")))) return;
  const chord = (ctrlKey || metaKey) && !event.altKey;
  const letter = !chord && [...key].length === 1;
  const shortcut = shared.keys[chord ? `ctrl+${shiftKey ? "shift+" : ""}${key.toLowerCase()}` : key.toLowerCase()];
  if ((event.altKey && !shared.wish) || !(letter || shortcut || (typing && key === "Backspace"))) return;
  event.preventDefault();
  event.stopPropagation();
  if (shared.wish) shared.wish.typed = key === "Backspace" ? [...shared.wish.typed].slice(0, -1).join("") : shared.wish.typed + (letter ? key : "");
  else if (letter) pressLetter(event);
  else if (!typing && !event.repeat) {
    endBurst();
    perform(shortcut);
  }
}

function select({ text, span }) {
  const name = text.dataset.text ?? text.dataset.source;
  act(["select", name, ...span], text.closest(".bp-form").at);
  if (text.dataset.text) return getSelection().removeAllRanges();
  // The field stays open, since its words may be about to be typed over, unless they complete a mark.
  const other = ([command, of]) => command === "select" && of !== name;
  const pending = shared.queue.some((each) => other(each.deed)) || document.querySelector(`[data-text]:not([data-text=${name}]) .pending`);
  if (pending) document.activeElement.blur();
}

function listen() {
  const listening = new AbortController();
  const on = (name, handle) => window.addEventListener(name, handle, { signal: listening.signal, capture: true });
  const formOf = (element) => element.closest?.(".bp-form");
  on("keydown", pressKey);
  on("focusin", ({ target }) => (shared.field = formOf(target) && target.matches("textarea") ? target : null));
  on("focusout", () => {
    shared.typedIn = null;
    send();
  });
  on("beforeinput", ({ target }) => formOf(target) && (target.prior = { value: target.value, start: target.selectionStart }));
  on("input", ({ target }) => {
    if (!formOf(target) || !target.dataset.do) return;
    target.saved ??= target.defaultValue;
    act([...JSON.parse(target.dataset.do), target.value], (target.at ??= formOf(target).at), target.dataset.do, target.prior ? [splice(target)] : []);
    delete target.prior;
  });
  on("pointerdown", ({ button, target }) => {
    endBurst();
    setStray(false);
    if (!shared.wish?.typed) shared.wish = null;
    shared.field = target === shared.field ? target : null;
    shared.typedIn = null;
    shared.pressed = button === 0 && !target.closest("select");
    shared.pressedOn = target;
  });
  const release = () => {
    const found = shared.pressed && (selectedInField() ?? selected());
    shared.selecting = Boolean(found);
    if (found) select(found);
    shared.pressed = false;
    setTimeout(() => document.querySelectorAll(".bp-form").forEach(redraw));
  };
  for (const name of ["pointerup", "pointercancel"]) on(name, release);
  on("click", ({ target, detail }) => {
    const control = formOf(target) && target.closest(`[data-do]:not(${FIELDS})`);
    if (!control || detail > 1 || (detail && shared.selecting)) return;
    const [form, command, { focus }] = [formOf(control), JSON.parse(control.dataset.do), control.dataset];
    const press = () => {
      if (command.length) act(command, form.at);
      if (focus) focusLater(focus);
    };
    // Or Enter would press it again, in place of its own work.
    if (detail) control.blur();
    // What was typed for a field that is not drawn yet comes first, or Done would leave it behind.
    if (shared.wish?.typed) shared.wish.next ??= press;
    else press();
  });
  return listening;
}

function main({ data, parentElement, setStateValue }) {
  if (data.markup !== undefined) {
    const form = parentElement.querySelector(".bp-form");
    form.data = data;
    return redraw(form);
  }
  const first = !shared.report;
  if (shared.at?.task !== data.at.task || shared.at?.database !== data.at.database || shared.at?.view !== data.at.view) shared.field = null;
  Object.assign(shared, { tab: data.tab, at: data.at, keys: data.keys, report: setStateValue });
  shared.queue = shared.queue.filter((each) => !data.received.includes(each.step));
  keep();
  shared.listening?.abort(); // First, since a listener that is there already would not be added again.
  const listening = (shared.listening = listen());
  if (first) send();
  return () => {
    listening.abort();
    if (shared.listening === listening) shared.report = null;
  };
}
