// Keeps the text of the box in the container that has this key, and puts it back in a new box.

function fill(box, text) {
  // React takes no notice of a plain assignment.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(box), "value").set.call(box, text);
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

function main({ data: key }) {
  const listening = new AbortController();
  const on = (name, handle) => window.addEventListener(name, handle, { signal: listening.signal });
  const find = () => document.querySelector(`.st-key-${key} :is(textarea, input):not([aria-hidden])`);

  function keep() {
    const box = find();
    if (!box) return;
    if (box.draftKey !== key) {
      // React may hand one box from one session's page to another's.
      const kept = localStorage.getItem(key) ?? "";
      const text = (!box.draftKey && box.value) || kept;
      Object.assign(box, { draftKey: key, kept });
      if (box.value !== text) fill(box, text);
    }
    if (box.value === box.kept) return;
    box.kept = box.value;
    if (box.value) localStorage.setItem(key, box.value);
    else localStorage.removeItem(key);
  }

  on("input", keep);
  on("pagehide", keep);
  on("click", ({ target }) => {
    const box = find();
    if (!box || !target.closest(".stFormSubmitButton")?.closest(".stForm").contains(box)) return;
    localStorage.removeItem(key);
  });
  // The box is drawn after this, and sending empties it with no event.
  const timer = setInterval(keep, 100);
  return () => (listening.abort(), clearInterval(timer));
}
