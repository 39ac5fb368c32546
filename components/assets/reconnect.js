// From the loss of the connection until the app has drawn the page again, the body has the class
// bp-away. The first click or Enter of that time is held, and then made again.

const tab = (window.birdplayTab ??= {});

function hold(event) {
  if (!tab.asked) return;
  const { type, key, shiftKey, target } = event;
  const sends = key === "Enter" && !shiftKey && target.matches("input, [data-testid=stChatInputTextArea]");
  const control = type === "click" ? target.closest("button, [role=tab]") : sends && target;
  if (!control) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  tab.held ??= () => (sends ? control.dispatchEvent(new KeyboardEvent(type, event)) : control.click());
}

// A tab opens when it is pressed, before there is a click to hold.
function keepTab(event) {
  if (tab.asked && event.target.closest("[role=tab]")) event.stopImmediatePropagation();
}

function release() {
  const { held } = tab;
  tab.away = tab.asked = tab.held = null;
  document.body.classList.remove("bp-away");
  held?.();
}

// Streamlit's own dialog about the lost connection would take the focus from whoever is typing.
function closeDialog() {
  const dialog = [...document.querySelectorAll("[role=dialog]")].find((each) => each.textContent.startsWith("Connection error"));
  if (!dialog) return;
  dialog.querySelector("button[aria-label=Close]")?.click();
  // The focus comes back to an editor's frame, but not to the editor inside it.
  for (const wait of [0, 30, 100, 300]) setTimeout(() => document.activeElement.contentDocument?.querySelector("textarea")?.focus(), wait);
}

function check() {
  const { testConnectionState, testScriptState } = document.querySelector(".stApp").dataset;
  if (testConnectionState !== "CONNECTED") {
    tab.away = tab.data;
    tab.asked = false;
    document.body.classList.add("bp-away");
  } else if (tab.away && !tab.asked) {
    tab.asked = true;
    tab.setStateValue("back", Date.now());
  } else if (tab.away && tab.data.run !== tab.away.run) {
    // An app that still knows the tab need not finish, which can take as long as a query.
    if (testScriptState === "notRunning" || tab.data.visit === tab.away.visit) release();
  }
}

function main({ data, setStateValue }) {
  Object.assign(tab, { data, setStateValue });
  if (!tab.watcher) {
    tab.watcher = new MutationObserver(check);
    tab.watcher.observe(document.querySelector(".stApp"), { attributes: true });
    new MutationObserver(() => tab.away && closeDialog()).observe(document.body, { childList: true, subtree: true });
    for (const name of ["click", "keydown"]) window.addEventListener(name, hold, true);
    for (const name of ["pointerdown", "mousedown", "focusin"]) window.addEventListener(name, keepTab, true);
  }
  check();
}
