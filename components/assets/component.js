// Calls the `main` of the script that this is added to. That may return a function which stops its work.
//
// Streamlit calls a component at each change, and never cleans up after the call before. While the
// script loads, calls pile up and then arrive in any order, and an outdated one is known only by
// being cleaned up at once. So each call waits a moment, in which it can be called off.
export default function (component) {
  const { parentElement: parent } = component;
  const waiting = setTimeout(() => {
    const stopLast = parent.stop;
    parent.stop = main(component);
    stopLast?.();
  });
  return () => {
    clearTimeout(waiting);
    if (!parent.isConnected) parent.stop?.();
  };
}
