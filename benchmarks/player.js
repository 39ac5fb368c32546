// Plays inside the page, so that the times hold no delay of the program that drives the browser.
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
let sent = 1000000;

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

// Milliseconds from the first message after a click or a key until the page last changed.
const last = { sent: 0, changed: 0 };
for (const name of ["click", "keydown"]) addEventListener(name, () => (last.sent = 0), true);
window.WebSocket = class extends WebSocket {
  send(bytes) {
    last.sent ||= performance.now();
    super.send(bytes);
  }
};
new MutationObserver(() => (last.changed = performance.now())).observe(document, { childList: true, subtree: true });
window.lastRoundTrip = () => {
  const ms = Math.max(0, last.changed - last.sent);
  last.sent = 0;
  return ms;
};
