// The controls of a search's replay. It follows tree_drawing.js in one script.
// `state.step` is the place of the step on show, or null for the tree as it now is. A press moves
// it at once, and the app hears of it afterwards, so no press waits for the app or is undone by it.

const PLAY_MS = 2000;
const REPORT_MS = 120;
const TAKES_KEYS = 'input:not([type="range"]), textarea, select, [contenteditable], [role="dialog"], .bp-block';

function draw(state) {
  const { steps, rollouts, growing, marks } = state.data;
  const { part } = state;
  const step = steps[state.step];
  part(".viewer").classList.toggle("replaying", !!step);
  part(".viewer").classList.toggle("marked", Object.keys(marks).length > 0);
  const title = !step ? (growing ? "Live" : "Whole search") : step.rollout ? `Rollout ${step.rollout} of ${rollouts.length} · ${step.phase}` : step.phase;
  Object.assign(part("input"), { max: steps.length, value: state.step ?? steps.length, ariaValueText: title });
  part("output").textContent = `${title}.`;
  part(".play").textContent = state.timer ? "Pause" : step ? "▶ Play" : "▶ Replay";
  part(".unfold").textContent = state.unfolded ? "Fold" : "Unfold all";
  part(".restart").ariaDisabled = part(".previous").ariaDisabled = state.step === 0;
  part(".next").ariaDisabled = !step;
  const live = rollouts.length ? steps.at(-1).sentence : "Indexing the database’s values, and asking for the first steps…";
  const whole = "Click a node to open it. Replay shows how the tree grew, and the arrow keys go through that one step at a time.";
  part(".caption").textContent = step?.sentence ?? (growing ? live : whole);
  drawTree(state, step);
}

function report(state, more = {}) {
  clearTimeout(state.pending);
  Object.assign(state, { pending: null, sent: Math.max(Date.now(), (state.sent ?? 0) + 1) });
  state.setStateValue("report", { wish: { step: state.step, ...more }, sent: state.sent });
}

function pause(state) {
  clearInterval(state.timer);
  state.timer = null;
}

function go(state, place) {
  const { steps, nodes } = state.data;
  Object.assign(state, { step: place < steps.length ? Math.max(0, place) : null, navigated: false });
  if (state.step === null) pause(state);
  // A fold must not hide what the step is about.
  for (const id of pathTo(nodes, steps[state.step]?.reached)) if (state.folds.get(id) === false) state.folds.delete(id);
  clearTimeout(state.pending);
  state.pending = setTimeout(() => report(state), REPORT_MS);
  draw(state);
}

// By one step, or to the end of a rollout.
function move(state, by, whole) {
  const { steps } = state.data;
  let place = (state.step ?? steps.length) + by;
  while (whole && steps[place] && steps[place].done < steps[place].rollout) place += by;
  pause(state);
  go(state, place);
}

function onKey(state, event) {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  state.tabbed ||= event.key === "Tab";
  // The panel's tabs keep the arrow keys only for somebody who came to them by the keyboard.
  const takers = state.tabbed ? `${TAKES_KEYS}, [role="tab"]` : TAKES_KEYS;
  if (!by || event.altKey || event.ctrlKey || event.metaKey || event.composedPath()[0].closest?.(takers)) return;
  event.preventDefault();
  event.stopPropagation();
  move(state, by, event.shiftKey);
}

function begin(root) {
  const state = { part: (selector) => root.querySelector(selector), drawn: new Map() };
  const { part } = state;
  const whileShown = (act) => (event) => (part(".viewer").isConnected ? act(event) : pause(state));
  part(".restart").onclick = () => move(state, -Infinity);
  part(".previous").onclick = ({ shiftKey }) => move(state, -1, shiftKey);
  part(".next").onclick = ({ shiftKey }) => move(state, 1, shiftKey);
  part("input").oninput = ({ target }) => move(state, Number(target.value) - (state.step ?? state.data.steps.length));
  part(".play").onclick = () => {
    if (state.timer) return move(state, 0);
    state.timer = setInterval(whileShown(() => go(state, state.step + 1)), PLAY_MS);
    go(state, state.step === null ? 0 : state.step + 1);
  };
  part(".unfold").onclick = () => {
    Object.assign(state, { unfolded: !state.unfolded, folds: new Map(), sought: null });
    draw(state);
  };
  state.fold = (id, unfolded) => {
    state.folds.set(id, unfolded);
    draw(state);
  };
  state.open = (node) => {
    state.data = { ...state.data, selected: node };
    pause(state);
    report(state, { node });
    draw(state);
  };
  addEventListener("keydown", whileShown((event) => onKey(state, event)), true);
  addEventListener("pointerdown", () => (state.tabbed = false), true);
  addEventListener("popstate", () => {
    pause(state);
    clearTimeout(state.pending);
    Object.assign(state, { pending: null, navigated: true });
  });
  new ResizeObserver(() => draw(state)).observe(part(".frame"));
  return state;
}

function main({ parentElement, data, setStateValue }) {
  const viewer = parentElement.querySelector(".viewer");
  const state = (viewer.state ??= begin(parentElement));
  const last = state.received;
  Object.assign(state, { data, received: data, setStateValue });
  if (last?.id !== data.id) {
    pause(state);
    Object.assign(state, { folds: new Map(), unfolded: false, step: data.step });
  }
  const isHeard = !state.pending && (!state.sent || state.sent === data.heard);
  if (state.navigated || (isHeard && last?.version !== data.version)) state.step = data.step;
  // Another click can reach the app with the address from before the last press.
  else if (isHeard && state.step !== data.step) report(state);
  if (state.step === null) pause(state);
  if (last?.selected !== data.selected) {
    for (const id of pathTo(data.nodes, data.selected).slice(0, -1)) if (state.folds.get(id) === false) state.folds.delete(id);
  }
  draw(state);
}
