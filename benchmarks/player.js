// Plays inside the page, so that the times hold no delay of the program that drives the browser.
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
let sent = 1000000; // It keeps its width, so that a message can be sent again with the next number.

// Milliseconds from a click until the page holds what it brings, or null if that never comes.
window.timed = (click, arrived) =>
  new Promise((done) => {
    const start = performance.now();
    const watcher = new MutationObserver(() => arrived() && end(performance.now() - start));
    const timer = setTimeout(() => end(null), 60000);
    const end = (ms) => (watcher.disconnect(), clearTimeout(timer), done(ms));
    watcher.observe(document.body, { childList: true, subtree: true, characterData: true });
    click();
  });

function submitButton() {
  const hosts = [...document.querySelectorAll(".st-key-editor *")];
  const roots = hosts.map((each) => each.shadowRoot).filter(Boolean);
  return roots.map((root) => root.querySelector('[data-tool="submit_sql"]')).find(Boolean);
}

// Each turn writes new SQL, which saves a draft, and submits it. The SQL runs, and is wrong.
window.play = async (sql, turns, every, delay) => {
  const verdicts = () => document.querySelectorAll(".bp-conversation .bp-note").length;
  const times = [];
  await pause(delay);
  for (let turn = 0; turn < turns; turn++) {
    const next = pause(every);
    const frame = document.querySelector(".st-key-editor iframe").contentDocument;
    frame.querySelector(".ace_editor").env.editor.setValue(sql.replace("{n}", ++sent), 1);
    await pause(every * 0.4);
    while (submitButton().disabled) await pause(50);
    const before = verdicts();
    const ms = await timed(() => submitButton().click(), () => verdicts() > before);
    const last = [...document.querySelectorAll(".bp-conversation .bp-note")].at(-1);
    times.push(last?.textContent.includes("not correct") ? ms : null);
    await next;
  }
  return times;
};

// In a class, each browser has a computer of its own. Here one can spare the server's processor
// instead: it stops drawing, and sends its last click's message again, with new SQL in it.
const wire = {};
const text = (bytes) => Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join("");
window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    wire.socket = this;
    this.addEventListener("message", (event) => {
      if (!wire.undrawn) return;
      event.stopImmediatePropagation();
      wire.heard?.(new TextDecoder().decode(event.data));
    });
  }

  send(bytes) {
    if (!wire.undrawn && text(bytes).includes("submit_sql")) wire.last = text(bytes);
    super.send(bytes);
  }
};

function sendAgain(report) {
  const numbered = new RegExp(`("${report}":.*?)1\\d{6}(.*?"at":)\\d{13}`, "s");
  wire.last = wire.last.replace(numbered, (_, before, between) => `${before}${sent}${between}${Date.now()}`);
  wire.socket.send(Uint8Array.from(wire.last, (letter) => letter.charCodeAt(0)));
}

window.playUndrawn = async (_, turns, every, delay) => {
  if (!wire.undrawn) {
    document.body.remove();
    for (let timer = setTimeout(() => {}); timer > 0; timer--) clearInterval(timer);
  }
  wire.undrawn = true;
  const times = [];
  await pause(delay);
  for (let turn = 0; turn < turns; turn++) {
    const next = pause(every);
    const verdict = new RegExp(`${++sent}[^<]*</div></details><div[^>]*>[^<]*not correct`);
    sendAgain("draft");
    await pause(every * 0.4);
    const start = performance.now();
    const heard = new Promise((done) => (wire.heard = (said) => verdict.test(said) && done(performance.now() - start)));
    sendAgain("click");
    times.push((await Promise.race([heard, pause(60000)])) ?? null);
    await next;
  }
  return times;
};
