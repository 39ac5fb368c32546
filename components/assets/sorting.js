// Sorts a result grid by the header that is clicked: up, down, and back to the order it came in.
// Rows are only moved, and cells only read as text.

const DECIMAL = /^([+-]?)\$?(\d[\d,]*|(?=\.\d))(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const MONEY = /^-?\$[\d,]+\.\d\d$/;
const MOMENT = /^(\d{4,})-(\d\d)-(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d)(\.\d+)?)?(?:Z|([+-])(\d\d)(?::?(\d\d))?(?::(\d\d))?)?)?( BC)?$/;
const INTERVAL = /^(?=.)(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?(?:([+-]?)(\d+):(\d\d):(\d\d(?:\.\d+)?))?$/;
// PostgreSQL puts NaN above all numbers.
const BEYOND = new Map([["-infinity", -2], ["-inf", -2], ["infinity", 2], ["inf", 2], ["nan", 3]]);
const NEXT = { none: "ascending", ascending: "descending", descending: "none" };
const collator = new Intl.Collator();

// Each of these gives a list whose parts are compared in turn, or null if the text is not its kind.
// A float would make long numbers equal, so a number is its sign, its magnitude and its digits.
function number(text) {
  const found = DECIMAL.exec(text);
  if (!found) return null;
  const [, minus, whole, fraction = "", exponent = 0] = found;
  const digits = (whole.replaceAll(",", "") + fraction).replace(/^0+/, "");
  if (!digits) return [0];
  const sign = minus === "-" ? -1 : 1;
  const size = digits.length - fraction.length + Number(exponent);
  return [sign, sign * size, ...[...digits].map((digit) => sign * digit)];
}

const money = (text) => (MONEY.test(text) ? number(text) : null);

function moment(text) {
  const found = MOMENT.exec(text);
  if (!found) return null;
  const [year, month, day, hour, minute, second, fraction, , ...offset] = found.slice(1, 12).map((part) => Number(part ?? 0));
  const midnight = new Date(0).setUTCFullYear(found[12] ? 1 - year : year, month - 1, day);
  const ahead = (found[8] === "-" ? -1 : 1) * seconds(...offset);
  return [1, midnight / 1000 + seconds(hour, minute, second) - ahead, fraction];
}

function interval(text) {
  const found = INTERVAL.exec(text);
  if (!found) return null;
  const [years, months, days, , ...clock] = found.slice(1).map((part) => Number(part ?? 0));
  return [1, (years * 360 + months * 30 + days) * 86400 + (found[4] === "-" ? -1 : 1) * seconds(...clock)];
}

const seconds = (hour, minute, second) => (hour * 60 + minute) * 60 + second;

function byParts(first, second) {
  for (let at = 0; at < Math.max(first.length, second.length); at++) {
    const difference = (first[at] ?? 0) - (second[at] ?? 0);
    if (difference) return difference;
  }
  return 0;
}

// A column is of a kind only if all its cells are. Digits in a column of text, such as 007, are text.
function keysOf(texts, numeric) {
  for (const kind of numeric ? [number] : [moment, interval, money]) {
    const own = texts.map(kind);
    const keys = own.map((key, at) => key ?? (BEYOND.has(texts[at].toLowerCase()) && [BEYOND.get(texts[at].toLowerCase())]));
    if (keys.every(Boolean) && (numeric || own.some(Boolean))) return [keys, byParts];
  }
  return [texts, collator.compare];
}

// A cell that is shortened, or holds two values, says which value counts.
function valueOf(cell) {
  return cell.matches(".null, [data-null]") ? null : (cell.dataset.value ?? cell.textContent);
}

function sorted(rows, header, sign) {
  const cells = rows.map((row) => ({ row, text: valueOf(row.cells[header.cellIndex]) }));
  const filled = cells.filter(({ text }) => text !== null);
  const [keys, compare] = keysOf(filled.map(({ text }) => text), header.matches(".number"));
  const order = [...filled.keys()].sort((first, second) => sign * compare(keys[first], keys[second]));
  return [...order.map((at) => filled[at]), ...cells.filter(({ text }) => text === null)].map(({ row }) => row);
}

function told(header, direction, part) {
  const back = Object.assign(document.createElement("button"), { className: "bp-unsort", textContent: "Undo the sort" });
  const name = header.querySelector(".bp-sort").textContent.slice(0, 40);
  return [`Sorted by ${name}, ${direction}. This is not the query’s own order. ${part ?? ""} `, back];
}

function sort(frame, header, direction) {
  const body = frame.querySelector("tbody");
  // The Annotate page writes new results into the old elements, unless they are as they were drawn.
  if (!frame.querySelector("th[aria-sort]")) Object.assign(frame, { rows: [...body.rows], asDrawn: frame.outerHTML });
  const { rows } = frame;
  const on = direction !== "none";
  body.append(...(on ? sorted(rows, header, direction === "ascending" ? 1 : -1) : rows));
  frame.querySelector("th[aria-sort]")?.removeAttribute("aria-sort");
  if (on) header.setAttribute("aria-sort", direction);
  const notice = frame.querySelector(".bp-sorted");
  notice.replaceChildren(...(on ? told(header, direction, notice.dataset.part) : []));
  frame.querySelector(".bp-scroll").scrollTop = 0;
}

function main() {
  const listening = new AbortController();
  const click = (event) => {
    const target = event.composedPath()[0];
    const frame = target.closest?.(".bp-sortable");
    if (!frame) return;
    const header = target.closest("th:has(.bp-sort)");
    if (header) sort(frame, header, NEXT[header.getAttribute("aria-sort") ?? "none"]);
    if (target.closest(".bp-unsort")) {
      frame.querySelector("th[aria-sort] .bp-sort").focus({ preventScroll: true });
      sort(frame, null, "none");
    }
  };
  document.addEventListener("click", click, { signal: listening.signal });
  return () => listening.abort();
}
