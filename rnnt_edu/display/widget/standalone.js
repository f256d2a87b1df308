// A stand-in for a Jupyter widget's model, so that the same script runs in a plain web page.

function standaloneModel(json) {
  const bytes = (text) => new DataView(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const state = JSON.parse(json, (_, value) => (value?.base64 === undefined ? value : bytes(value.base64)));
  const events = new EventTarget();
  return {
    get: (name) => state[name],
    set(name, value) {
      if (state[name] === value) return;
      state[name] = value;
      events.dispatchEvent(new Event(`change:${name}`));
    },
    on: (event, callback) => events.addEventListener(event, callback),
    off: (event, callback) => events.removeEventListener(event, callback),
    save_changes() {}, // There is no kernel to tell.
  };
}
