// One click or key adds at most one entry to the browser's history, so that Back undoes it.
// Streamlit adds one for each write to the URL, and two for st.switch_page. Back would land between
// them, on an address that the page refuses, or that it completes and so leaves again.

export default function () {
  if (Object.hasOwn(history, "pushState")) return;
  let acted = false;
  for (const name of ["click", "pointerdown", "keydown"]) addEventListener(name, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));
  history.pushState = (...entry) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, entry);
    acted = false;
  };
}
