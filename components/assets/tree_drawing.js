// Lays a search tree out from left to right as it stood at one step, and folds it to fit.
// `step` is undefined for the tree as it now is. Lengths are those before the picture is scaled.

const BOX = { width: 78, line: 13, padding: 3 };
const GAP = { across: 10, down: 4, mostDown: 14 };
const MARGIN = 7;
const SCALE = { least: 0.95, most: 1.6 };
const BACK = "Back-propagation";

function make(parent, name, className) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  element.setAttribute("class", className);
  return element;
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function pathTo(nodes, id) {
  return nodes[id] ? [...pathTo(nodes, nodes[id].parent), id] : [];
}

// Python rounds a half to the even digit, and the panels beside the picture must agree with it.
function meanOf({ visits, value }) {
  const mean = value / visits;
  const isHalf = Number.isInteger(mean * 8) && !Number.isInteger(mean * 4);
  return visits ? (isHalf ? Math.round(mean * 50) / 50 : mean).toFixed(2) : "none";
}

// The nodes that there were at the step, with their scores by then and the lines that they show.
function scene(data, step) {
  const pruned = new Set((step ?? data).pruned);
  const nodes = data.nodes.slice(0, step?.size).map((node, id) => ({ ...node, id, visits: 0, value: 0, children: [], size: 1 }));
  for (const [leaf, reward] of data.rollouts.slice(0, step?.done)) {
    for (const node of pathTo(nodes, leaf).map((id) => nodes[id])) {
      Object.assign(node, { old: { visits: node.visits, value: node.value }, visits: node.visits + 1, value: node.value + reward });
    }
  }
  const updated = step?.phase === BACK ? pathTo(nodes, step.reached) : [];
  for (const node of nodes) {
    const parent = nodes[node.parent];
    parent?.children.push(node);
    Object.assign(node, { depth: parent ? parent.depth + 1 : 0, pruned: pruned.has(node.id) || parent?.pruned, updated: updated.includes(node.id) });
    node.figures = node.updated ? [`${node.old.visits} → `, `${node.visits}×`] : [node.visits ? `${node.visits}× ${meanOf(node)}` : "untried"];
    node.detail = node.updated ? [`${meanOf(node.old)} → `, meanOf(node)] : [step?.options[node.id] ?? ""];
    node.height = 2 * BOX.padding + BOX.line * (node.detail[0] ? 3 : 2);
  }
  for (const node of nodes.slice(1).reverse()) nodes[node.parent].size += node.size;
  return nodes;
}

// Gives each node the children that are `shown`: those that are `needed`, and the most visited that fit.
function fold(state, nodes, needed, room) {
  const kept = new Set(needed.flatMap((id) => pathTo(nodes, id)));
  const shown = new Set([0]);
  const parents = new Set();
  let used = 0;
  const add = (node) => {
    const parent = nodes[node.parent];
    // A first child lies beside its parent, and so needs no row of its own.
    const cost = parents.has(parent) || !parent.depth ? node.height + GAP.down : Math.max(0, node.height - parent.height);
    const fits = used + (node.visits ? cost : node.height + GAP.down) <= room || (node.visits && !cost);
    const wish = state.folds.get(parent.id) ?? (state.unfolded || kept.has(node.id) || fits);
    if (!wish || shown.has(node.id) || !shown.has(parent.id)) return;
    shown.add(node.id);
    parents.add(parent);
    used += cost;
  };
  const rest = nodes.slice(1);
  rest.filter((node) => kept.has(node.id)).forEach(add);
  rest.sort((a, b) => (b.depth === 1) - (a.depth === 1) || b.visits - a.visits || a.depth - b.depth || nodes[b.parent].visits - nodes[a.parent].visits).forEach(add);
  for (const node of nodes) node.shown = node.children.filter((child) => shown.has(child.id));
  return nodes.filter((node) => shown.has(node.id));
}

// Each leaf gets a row, and each parent the middle of its children's. It gives the next free height.
function lay(node, top, gap) {
  const own = node.height + gap;
  const bottom = Math.max(top + own, node.shown.reduce((free, child) => lay(child, free, gap), top));
  const middle = node.shown.length ? (node.shown[0].y + node.shown.at(-1).y) / 2 : 0;
  node.x = MARGIN + node.depth * (BOX.width + GAP.across);
  node.y = Math.min(Math.max(middle, top + own / 2), bottom - own / 2);
  return bottom;
}

function newNode(state, id) {
  const group = make(state.part(".nodes"), "g", "");
  const body = make(group, "g", "body");
  const shapes = { title: "title", halo: "rect", mark: "rect", name: "text", figures: "text", detail: "text", outcome: "text" };
  const parts = Object.fromEntries(Object.entries(shapes).map(([role, name]) => [role, make(body, name, role)]));
  const folder = make(group, "g", "fold");
  const press = (element, act) => {
    set(element, { role: "button", tabindex: 0 });
    element.onclick = act;
    element.onkeydown = ({ key }) => key === "Enter" && act();
  };
  press(body, () => state.open(id));
  press(folder, () => state.fold(id, folder.getAttribute("aria-expanded") === "false"));
  return { group, body, folder, ...parts, pill: make(folder, "rect", ""), count: make(folder, "text", ""), edge: make(state.part(".edges"), "path", "") };
}

function drawNode(node, parts) {
  const { width, line, padding } = BOX;
  const top = -node.height / 2;
  const baseline = (number) => top + padding + line * number - 2.5;
  parts.title.textContent = `${node.name}: visits ${node.visits}, mean reward ${meanOf(node)}`;
  set(parts.body, { "aria-label": node.name });
  set(parts.halo, { x: -2, y: top - 2, width: width + 4, height: node.height + 4, rx: 7 });
  set(parts.mark, { y: top, width, height: node.height, rx: 5, style: `--mean: ${(35 * node.value) / (node.visits || 1)}%` });
  [[parts.name, [node.name]], [parts.figures, node.figures], [parts.detail, node.detail]].forEach(([text, [first, now]], row) => {
    set(text, { x: 4, y: baseline(row + 1) });
    text.textContent = first;
    if (now) make(text, "tspan", "now").textContent = now;
  });
  set(parts.outcome, { x: width - 5, y: baseline(2) });
  parts.outcome.textContent = node.outcome;
  const hidden = node.size - 1 - node.shown.reduce((sum, child) => sum + child.size, 0);
  const text = hidden ? `+${hidden}` : "−";
  const pill = 6 + 5 * text.length;
  set(parts.folder, {
    transform: `translate(${width + 2 - pill / 2} ${baseline(2) - 4})`,
    display: node.children.length ? "inline" : "none",
    "aria-expanded": !hidden,
    "aria-label": `${hidden ? "Unfold" : "Fold"} node ${node.id}`,
  });
  set(parts.pill, { x: -pill / 2, y: -6, width: pill, height: 12, rx: 6 });
  set(parts.count, { y: 3.5 });
  parts.count.textContent = text;
}

// Scrolls no further than it must. The last of the nodes matters most.
function reveal(view, nodes, scale) {
  for (const { x, y, height } of nodes) {
    const [left, right, top, bottom] = [x - MARGIN, x + BOX.width + MARGIN, y - height, y + height].map((each) => each * scale);
    view.scrollTo(Math.min(Math.max(view.scrollLeft, right - view.clientWidth), left), Math.min(Math.max(view.scrollTop, bottom - view.clientHeight), top));
  }
}

function drawTree(state, step) {
  const { data } = state;
  const view = state.part(".frame");
  const nodes = scene(data, step);
  const columns = 1 + Math.max(4, ...data.nodes.map((_, id) => pathTo(data.nodes, id).length - 1));
  const width = 2 * MARGIN + columns * (BOX.width + GAP.across) - GAP.across;
  const scale = Math.min(Math.max(view.clientWidth / width, SCALE.least), SCALE.most);
  const room = view.clientHeight / scale - 2 * MARGIN;
  const path = pathTo(nodes, step ? step.reached : data.chosen);
  const options = Object.keys(step?.options ?? {}).map(Number);
  const marks = step ? {} : data.marks;
  const inSight = step ? [...options, ...(step.phase === "Simulation" ? [] : step.changed)] : Object.keys(marks).filter((id) => marks[id] === "disputed").map(Number);
  const placed = fold(state, nodes, [...path, ...inSight, data.selected, ...data.persons, ...(step ?? data).pruned], room);
  const rows = placed.filter((node) => !node.shown.length).length;
  const gap = Math.min(GAP.down + Math.max(0, room - lay(nodes[0], 0, GAP.down)) / rows, GAP.mostDown);
  const height = lay(nodes[0], MARGIN + Math.max(0, room - lay(nodes[0], 0, gap)) / 2, gap) + MARGIN;
  set(state.part("svg"), { viewBox: `0 0 ${width} ${height}`, width: Math.floor(width * scale), height: Math.floor(height * scale) - 1 });

  const before = state.drawn;
  state.drawn = new Map(placed.map((node) => [node.id, before.get(node.id) ?? newNode(state, node.id)]));
  before.forEach((parts, id) => state.drawn.has(id) || [parts.group, parts.edge].forEach((each) => each.remove()));
  for (const node of placed) {
    const { id, x, y, updated, pruned } = node;
    const [parts, parent] = [state.drawn.get(id), nodes[node.parent]];
    const holds = { path: path.includes(id), reached: id === step?.reached, changed: step?.changed.includes(id), open: id === data.selected, updated, pruned };
    holds.aside = (options.length || step?.phase === BACK) && !holds.path && !options.includes(id);
    const names = [node.action, marks[id] ?? "", ...Object.keys(holds).filter((name) => holds[name])].join(" ");
    set(parts.group, { class: `node ${names}`, "data-node": id, style: `transform: translate(${x}px, ${y}px); --from-end: ${path.length - 1 - node.depth}` });
    drawNode(node, parts);
    set(parts.edge, { class: `edge ${names}`, d: parent ? `M${parent.x + BOX.width} ${parent.y}h${GAP.across / 2}V${y}H${x}` : "" });
  }
  // Siblings share a trunk, so the marked edges must lie on top.
  state.part(".edges").append(...state.part(".edges").querySelectorAll(".path"));
  const sought = step ? [...path, ...inSight, step.reached] : [data.selected ?? data.chosen ?? 0];
  if (state.sought !== `${state.step} ${sought}`) reveal(view, sought.filter((id) => state.drawn.has(id)).map((id) => nodes[id]), scale);
  state.sought = `${state.step} ${sought}`;
}
