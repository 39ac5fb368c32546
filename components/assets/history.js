// One click or key adds at most one entry to the browser's history, so that Back undoes it.
// Streamlit adds one for each write to the URL, and two for st.switch_page. Back would land between
// them, on an address that the page refuses, or that it completes and so leaves again.

// On a phone the sidebar lies over the page, and Streamlit leaves it there after a link in it.
function foldSidebar({ target }) {
  if (target.closest?.(".stSidebar a") && matchMedia("(max-width: 640px)").matches)
    setTimeout(() => document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click());
}

function main() {
  if (Object.hasOwn(history, "pushState")) return;
  addEventListener("click", foldSidebar, true);
  let acted = false;
  for (const name of ["click", "pointerdown", "keydown"]) addEventListener(name, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));
  history.pushState = (...entry) => {
    History.prototype[acted ? "pushState" : "replaceState"].apply(history, entry);
    acted = false;
  };
}
