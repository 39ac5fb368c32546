// Reports clicks on picks, follows links, labels and saves charts, and lets graphs be zoomed and dragged.
// Streamlit draws them all, in this same document, but gives them no way to be clicked.

const FRAME = '[class*="st-key-graph-"]';
const LIST = ".bp-candidates";
const CHART = ".bp-bars, .bp-plot";
// Below this scale the names cannot be read, so a large graph scrolls instead.
const READABLE = 0.7;
const DRAG_PIXELS = 4;
let listTop = 0;

function fitting(frame, svg) {
  const { width, height } = svg.viewBox.baseVal;
  return Math.min((frame.clientWidth - 8) / width, (frame.clientHeight - 8) / height, 1.25);
}

function scale(frame, svg, factor) {
  const { width, height } = svg.viewBox.baseVal;
  const middle = [frame.scrollLeft + frame.clientWidth / 2, frame.scrollTop + frame.clientHeight / 2];
  const growth = factor / (frame.factor ?? factor);
  frame.factor = factor;
  frame.style.setProperty("--graph-width", `${width * factor}px`);
  frame.style.setProperty("--graph-height", `${height * factor}px`);
  const [top, left] = [frame.clientHeight - height * factor, frame.clientWidth - width * factor].map((spare) => Math.max(0, spare / 2 - 2));
  frame.style.setProperty("--graph-margin", `${top}px 0 0 ${left}px`);
  frame.scrollTo(middle[0] * growth - frame.clientWidth / 2, middle[1] * growth - frame.clientHeight / 2);
}

// A graph is drawn late, and again whenever its source changes.
function adopt(frame) {
  const svg = frame.querySelector("svg:has(g.graph)");
  if (!svg || !frame.clientWidth) return;
  const shape = `${svg.getAttribute("viewBox")} ${frame.clientWidth}`;
  if (frame.shape !== shape) {
    Object.assign(frame, { shape, chosen: null });
    scale(frame, svg, Math.max(fitting(frame, svg), READABLE));
  }
  const chosen = svg.querySelector(".chosen");
  if (!chosen || frame.chosen === chosen.id) return;
  frame.chosen = chosen.id;
  const [node, view] = [chosen, frame].map((each) => each.getBoundingClientRect());
  if (node.left < view.left || node.right > view.right) frame.scrollLeft += node.x + node.width / 2 - view.x - view.width / 2;
  if (node.top < view.top || node.bottom > view.bottom) frame.scrollTop += node.y + node.height / 2 - view.y - view.height / 2;
}

// A column that a search has led to may be far down its table.
function reveal() {
  const profile = document.querySelector("#profile");
  if (profile && !profile.revealed) profile.closest("tr").scrollIntoView({ block: "nearest" });
  if (profile) profile.revealed = true;
}

// A list is drawn anew when one of its rows is picked, and would begin at its top again.
function restore(list, top) {
  if (list.restored) return;
  list.restored = true;
  list.scrollTop = top;
  const [row, view] = [list.querySelector(".here") ?? list, list].map((each) => each.getBoundingClientRect());
  if (row.top < view.top || row.bottom > view.bottom) list.scrollTop += row.top - view.top - view.height / 2;
}

function zoom(how) {
  const frame = [...document.querySelectorAll(FRAME)].find((each) => each.clientWidth);
  const svg = frame?.querySelector("svg:has(g.graph)");
  if (!svg) return;
  const factor = how === "fit" ? fitting(frame, svg) : frame.factor * (how === "in" ? 1.25 : 0.8);
  scale(frame, svg, Math.min(Math.max(factor, 0.05), 3));
}

// Streamlit follows this as it does the Back button, in the same session and with no new load.
function go(address) {
  history.pushState({}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
  document.querySelector(".stMain")?.scrollTo(0, 0);
}

// Shows what a chart's mark stands for, just above it. With no mark, it takes the label away.
function label(mark) {
  document.querySelector(".hovertext.bp-hover")?.remove();
  const chart = mark?.closest(CHART);
  if (!chart) return;
  const shown = Object.assign(document.createElement("div"), { className: "hovertext bp-hover", textContent: mark.ariaLabel });
  chart.append(shown);
  const [own, whole] = [mark, chart].map((each) => each.getBoundingClientRect());
  const left = own.x + own.width / 2 - whole.x - shown.offsetWidth / 2;
  shown.style.left = `${Math.max(0, Math.min(left, whole.width - shown.offsetWidth))}px`;
  shown.style.bottom = `${whole.bottom - own.top + 2}px`;
}

function save(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A click may come before the page has what the file is made of.
async function awaited(find) {
  for (let tries = 0; !find() && tries < 600; tries++) await new Promise((go) => setTimeout(go, 100));
  return find();
}

async function svgOf(name, ofPlotly) {
  if (!ofPlotly) return new XMLSerializer().serializeToString(await awaited(() => document.querySelector(".st-key-paper-chart svg.marks")));
  const button = await awaited(() => window.Plotly && document.querySelector(`[data-file="${name}"] [data-svg^="{"]`));
  const { data, layout } = JSON.parse(button.dataset.svg);
  return window.Plotly.toImage({ data, layout }, { format: "svg", imageDataOnly: true, width: layout.width, height: layout.height });
}

async function saveChart(button) {
  const [name, { svg, csv }] = [button.parentElement.dataset.file, button.dataset];
  if (csv) save(`${name}.csv`, Uint8Array.from(atob(csv), (each) => each.charCodeAt(0)), "text/csv");
  else save(`${name}.svg`, await svgOf(name, svg), "image/svg+xml");
}

function main({ setStateValue }) {
  const listening = new AbortController();
  const on = (name, handle) => document.addEventListener(name, handle, { signal: listening.signal });
  let drag = null;
  on("pointerdown", ({ target, x, y, pointerType }) => {
    const frame = pointerType === "mouse" && target.closest("svg") && target.closest(FRAME);
    drag = frame && { frame, x, y, left: frame.scrollLeft, top: frame.scrollTop };
  });
  on("pointermove", ({ buttons, x, y }) => {
    if (!drag || !buttons) return;
    drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > DRAG_PIXELS;
    drag.frame.scrollTo(drag.left + drag.x - x, drag.top + drag.y - y);
  });
  on("click", ({ target }) => {
    const dragged = drag?.moved;
    drag = null;
    const found = !dragged && target.closest('[data-zoom], [data-pick], g.node[id^="pick "]');
    if (!found) return;
    listTop = found.closest(LIST)?.scrollTop ?? 0;
    if (found.dataset.zoom) zoom(found.dataset.zoom);
    else setStateValue("pick", { what: found.dataset.pick ?? found.id.slice(5), at: Date.now() });
  });
  on("click", (event) => {
    const link = event.target.closest("a.bp-link");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.getAttribute("href"));
  });
  on("click", ({ target }) => {
    if (!target.matches("[data-file] button")) return;
    if (target.dataset.svg === "later") setStateValue("plotly", Date.now());
    saveChart(target);
  });
  for (const name of ["pointerover", "focusin"]) on(name, ({ target }) => label(target.closest("a.point")));
  const timer = setInterval(() => {
    document.querySelectorAll(FRAME).forEach(adopt);
    document.querySelectorAll(LIST).forEach((list) => restore(list, listTop));
    reveal();
  }, 100);
  return () => (listening.abort(), clearInterval(timer));
}
