// Lays a search tree out from left to right, folds it to fit, and replays its rollouts.
// `state.at` is the rollout on show, or null for the tree as it now is.

const ROW = { least: 18, most: 34 };
const COLUMN = { least: 80, most: 130 };
const MARGIN = { left: 42, right: 44, top: 10 };
const FORK = 24;
const PLAY_MS = 1500;

function make(parent, name, className) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  element.setAttribute("class", className);
  return element;
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function pathTo(nodes, id) {
  return id === null ? [] : [...pathTo(nodes, nodes[id].parent), id];
}

// The nodes that there were at the rollout on show, with their scores by then.
function scene({ data, at }) {
  const nodes = data.nodes.map((node) => ({ ...node, visits: 0, value: 0, children: [], size: 1 }));
  for (const { updated, reward } of data.frames.slice(0, at ?? Infinity)) {
    for (const id of updated) Object.assign(nodes[id], { visits: nodes[id].visits + 1, value: nodes[id].value + reward });
  }
  for (const node of nodes.slice(1).reverse()) {
    if (at !== null && node.born > at) continue;
    nodes[node.parent].children.unshift(node);
    nodes[node.parent].size += node.size;
  }
  return nodes;
}

// Which children of a node are drawn. The least visited are folded away until the rest fit.
function folding(state, nodes, frame, rows) {
  const { chosen, selected } = state.data;
  const persons = nodes.filter((node) => node.by_person).map((node) => node.id);
  const kept = new Set([state.at === null ? chosen : null, selected, ...persons].flatMap((id) => pathTo(nodes, id)));
  const shown = (least, also) => (node) => {
    const wish = state.folds.get(node.id) ?? (state.unfolded || null);
    return node.children.filter((child) => wish ?? (child.visits >= least || kept.has(child.id) || also.includes(child.id)));
  };
  const count = (node, least) => node.children.filter((c) => c.visits >= least).reduce((sum, c) => sum + count(c, least), 0) || 1;
  let least = 0;
  while (count(nodes[0], least) > rows) least += 1;
  return shown(least, frame ? [...frame.updated, ...frame.added] : []);
}

// Each leaf gets a row, and each parent the middle of its children's.
function lay(root, childrenOf) {
  const placed = [];
  let rows = 0;
  (function place(node, depth) {
    placed.push(Object.assign(node, { depth, shown: childrenOf(node) }));
    node.shown.forEach((child) => place(child, depth + 1));
    node.row = node.shown.length ? (node.shown[0].row + node.shown.at(-1).row) / 2 : rows++;
  })(root, 0);
  return { placed, rows };
}

function newNode(state, id) {
  const group = make(state.part(".nodes"), "g", "");
  const body = make(group, "g", "body");
  const parts = Object.fromEntries(
    [["title", "title"], ["target", "rect"], ["halo", "circle"], ["mark", "rect"], ["name", "text"], ["outcome", "text"]].map(([role, name]) => [role, make(body, name, role)]),
  );
  const fold = make(group, "g", "fold");
  const press = (element, act) => {
    set(element, { role: "button", tabindex: 0 });
    element.onclick = act;
    element.onkeydown = ({ key }) => key === "Enter" && act();
  };
  press(body, () => open(state, id));
  press(fold, () => {
    state.folds.set(id, fold.getAttribute("aria-expanded") === "false");
    draw(state);
  });
  return { group, body, fold, ...parts, pill: make(fold, "rect", ""), count: make(fold, "text", ""), edge: make(state.part(".edges"), "path", "") };
}

function drawNode(state, node, parts, most) {
  const mean = node.visits ? node.value / node.visits : 0;
  const radius = node.visits ? 4 + 5 * Math.sqrt(node.visits / most) : 3;
  const label = state.data.labels[node.action];
  const name = node.by_person && node.action !== "hint" ? "Own SQL" : label;
  parts.title.textContent = `${label} ${node.id}: visits ${node.visits}, mean reward ${mean.toFixed(2)}`;
  set(parts.body, { "aria-label": `${label} ${node.id}` });
  set(parts.target, { x: -42, y: -ROW.least / 2, width: 54, height: ROW.least });
  set(parts.halo, { r: radius + 3.5 });
  set(parts.mark, { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius, rx: node.action === "end" ? 1.5 : radius, style: `--mean: ${100 * mean}%` });
  set(parts.name, { x: -radius - 3, y: -4.5 });
  parts.name.textContent = name;
  set(parts.outcome, { x: radius + 6, y: 4 });
  parts.outcome.textContent = node.action !== "end" ? "" : node.failed ? "error" : state.at === null ? node.letter : "";
  const hidden = node.size - 1 - node.shown.reduce((sum, child) => sum + child.size, 0);
  const text = hidden ? `+${hidden}` : "−";
  const width = 7 + 5 * text.length;
  set(parts.fold, { transform: `translate(${FORK})`, display: node.children.length ? "inline" : "none", "aria-expanded": !hidden, "aria-label": `${hidden ? "Unfold" : "Fold"} node ${node.id}` });
  set(parts.pill, { x: -width / 2, y: -6.5, width, height: 13, rx: 6.5 });
  set(parts.count, { y: 3.3 });
  parts.count.textContent = text;
}

function drawTree(state, frame) {
  const view = state.part(".frame");
  const nodes = scene(state);
  const room = view.clientHeight - 2 * MARGIN.top;
  const { placed, rows } = lay(nodes[0], folding(state, nodes, frame, Math.max(12, room / ROW.least)));
  const fit = (size, { least, most }) => Math.min(Math.max(size, least), most);
  const depth = Math.max(4, ...nodes.map((node) => pathTo(nodes, node.id).length - 1));
  const [row, column] = [fit(room / rows, ROW), fit((view.clientWidth - MARGIN.left - MARGIN.right) / depth, COLUMN)];
  const top = MARGIN.top + Math.max(0, room - rows * row) / 2;
  const x = (node) => MARGIN.left + node.depth * column;
  const y = (node) => top + (node.row + 0.5) * row;
  set(state.part("svg"), { width: MARGIN.left + depth * column + MARGIN.right - 1, height: top + rows * row + MARGIN.top - 1 });
  const marks = {
    chosen: state.at === null ? pathTo(nodes, state.data.chosen) : [],
    open: [state.data.selected],
    ...Object.fromEntries(["selected", "expanded", "added", "updated"].map((name) => [name, frame?.[name] ?? []])),
  };
  const before = state.drawn;
  state.drawn = new Map(placed.map((node) => [node.id, before.get(node.id) ?? newNode(state, node.id)]));
  before.forEach((parts, id) => state.drawn.has(id) || [parts.group, parts.edge].forEach((each) => each.remove()));
  for (const node of placed) {
    const parts = state.drawn.get(node.id);
    const names = [node.action, ...Object.keys(marks).filter((name) => marks[name].includes(node.id)), ...["pruned", "failed"].filter((name) => node[name])].join(" ");
    set(parts.group, { class: `node ${names}`, "data-node": node.id, style: `transform: translate(${x(node)}px, ${y(node)}px)` });
    drawNode(state, node, parts, Math.max(1, nodes[0].visits));
    const parent = nodes[node.parent];
    set(parts.edge, { class: `edge ${names}`, d: parent ? `M${x(parent)} ${y(parent)}h${FORK}V${y(node)}H${x(node)}` : "" });
  }
  // Siblings share a trunk, so the marked edges must lie on top.
  state.part(".edges").append(...state.part(".edges").querySelectorAll(".chosen, .updated"));
  const sought = nodes[frame ? frame.selected.at(-1) : (state.data.selected ?? state.data.chosen ?? 0)];
  if (state.sought !== sought.id && state.drawn.has(sought.id)) {
    state.sought = sought.id;
    const offset = y(sought) - view.scrollTop;
    if (offset < ROW.most || offset > view.clientHeight - ROW.most) view.scrollTop = y(sought) - view.clientHeight / 2;
  }
}

function draw(state) {
  const { frames, growing } = state.data;
  const { at, part } = state;
  const frame = frames[at - 1];
  part(".viewer").classList.toggle("replaying", at !== null);
  Object.assign(part("input"), { max: frames.length + 1, value: at ?? frames.length + 1 });
  part("output").textContent = at === null ? (growing ? "Live" : "Whole search") : `Rollout ${at} of ${frames.length}`;
  part(".play").textContent = state.timer ? "Pause" : at === null ? "▶ Replay" : "▶ Play";
  part(".unfold").textContent = state.unfolded ? "Fold" : "Unfold all";
  const waiting = "Indexing the database’s values, and asking for the first steps…";
  const now = frames.length && growing ? frames.at(-1).sentence : growing ? waiting : "Click a node to open it, or replay the search rollout by rollout.";
  part(".caption").title = part(".caption").textContent = at === null ? now : (frame?.sentence ?? "Before the first rollout, there is only the question.");
  drawTree(state, frame);
}

function report(state, more = {}) {
  state.setStateValue("report", { wish: { at: state.at, ...more }, sent: Date.now() });
}

function go(state, stop) {
  state.at = stop > state.data.frames.length ? null : stop;
  if (state.at === null && state.timer) pause(state);
  draw(state);
}

function pause(state, more) {
  clearInterval(state.timer);
  state.timer = null;
  report(state, more);
}

function open(state, node) {
  state.data = { ...state.data, selected: node };
  pause(state, { node });
  draw(state);
}

function begin(root) {
  const state = { part: (selector) => root.querySelector(selector), drawn: new Map() };
  state.part(".play").onclick = () => {
    if (state.timer) {
      pause(state);
      return draw(state);
    }
    const step = () => (state.part(".viewer").isConnected ? go(state, (state.at ?? 0) + 1) : clearInterval(state.timer));
    state.timer = setInterval(step, PLAY_MS);
    step();
  };
  state.part("input").oninput = ({ target }) => go(state, Number(target.value));
  state.part("input").onchange = () => {
    pause(state);
    draw(state);
  };
  state.part(".unfold").onclick = () => {
    Object.assign(state, { unfolded: !state.unfolded, folds: new Map(), sought: null });
    draw(state);
  };
  new ResizeObserver(() => draw(state)).observe(state.part(".frame"));
  return state;
}

export default function ({ parentElement, data, setStateValue }) {
  const viewer = parentElement.querySelector(".viewer");
  const state = (viewer.state ??= begin(parentElement));
  const last = state.received;
  Object.assign(state, { data, received: data, setStateValue });
  if (last?.id !== data.id) Object.assign(state, { folds: new Map(), unfolded: false, at: data.at });
  // The app follows the slider, so it leads only when something else has moved it.
  if (last?.at !== data.at && !state.timer && !state.part("input").matches(":active")) state.at = data.at;
  if (last?.selected !== data.selected) {
    for (const id of pathTo(data.nodes, data.selected).slice(0, -1)) if (state.folds.get(id) === false) state.folds.delete(id);
  }
  draw(state);
}
