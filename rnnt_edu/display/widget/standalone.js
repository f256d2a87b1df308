// Runs a widget from the numbers in its own output, so that it needs no kernel. If the kernel that
// made it is still there, the two are linked, and each sees the other's changes.

/** A stand-in for a Jupyter widget's model. */
function standaloneModel(json) {
  const bytes = (text) => new DataView(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  const state = JSON.parse(json, (_, value) => (value?.base64 === undefined ? value : bytes(value.base64)));
  let listeners = [];
  const emit = (event, ...values) => listeners.forEach((one) => one.event === event && one.callback(...values));
  let live = null;
  function assign(values) {
    const changed = Object.entries(values).filter(([name, value]) => state[name] !== value);
    Object.assign(state, values); // all before any listener, since one value may index another
    for (const [name] of changed) emit(`change:${name}`);
  }
  return {
    get: (name) => state[name],
    set(name, value) {
      assign({ [name]: value });
      live?.set(name, value);
    },
    on: (event, callback) => listeners.push({ event, callback }),
    off: (event, callback) => (listeners = listeners.filter((one) => one.event !== event || one.callback !== callback)),
    save_changes: () => live?.save_changes(),
    send: (...message) => live.send(...message), // it throws with no kernel, as Jupyter's does
    follow(model) {
      live = model;
      const pull = () => assign(Object.fromEntries(Object.keys(state).map((name) => [name, live.get(name)])));
      live.on("change", pull);
      live.on("msg:custom", (...message) => emit("msg:custom", ...message));
      pull();
      emit("linked");
    },
  };
}

/** Where an output and its kernel's model find each other, whichever reaches the page first. */
function meeting(link) {
  const meetings = (globalThis.rnntMeetings ??= {});
  if (!meetings[link]) {
    const place = (meetings[link] = {});
    place.model = new Promise((resolve) => (place.arrive = resolve));
  }
  return meetings[link];
}

/** Jupyter calls this when it makes the kernel's model. */
function announce({ model }) {
  meeting(model.get("_link")).arrive(model);
}

/** The ipywidgets of with_controls(), which call Python and so exist only while it runs. */
async function showControls(el, link, ids) {
  const frame = mount(el, "rnnt-controls");
  frame.append(html("div", { class: "rnnt-hint" }, "Run this cell for the rest of its controls."));
  const manager = (await meeting(link).model).widget_manager;
  const views = await Promise.all(ids.map(async (id) => manager.create_view(await manager.get_model(id))));
  // A view can be attached only to an element that is in the page.
  const observer = new ResizeObserver(() => {
    if (!frame.isConnected) return;
    observer.disconnect();
    frame.replaceChildren();
    for (const { luminoWidget } of views) luminoWidget.constructor.attach(luminoWidget, frame);
  });
  observer.observe(frame);
}

function start(el, { state, css, link, controls }) {
  const model = standaloneModel(state);
  el.append(html("style", {}, css));
  if (controls?.length) showControls(el, link, controls);
  render({ model, el });
  if (link) meeting(link).model.then(model.follow);
}
