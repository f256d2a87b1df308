// One explorer for each lattice. Each sees its own content, and they share the model's view.

const renderExplorer = render;

// explorer.js has declared render already, and a module may not declare a name twice.
render = ({ model, el }) => {
  const row = mount(el, "rnnt-side-by-side");
  const closers = model.get("contents").map((content) => {
    const own = { content, index: 0, start: { space: "probability", by: "node", step: null } };
    const side = html("div", {}, html("div", { class: "rnnt-heading" }, content.labels[0]));
    row.append(side);
    const part = {
      get: (name) => own[name] ?? model.get(name),
      set: (name, value) => name in own || model.set(name, value),
      on: (event, callback) => model.on(event, callback),
      save_changes: () => model.save_changes(),
    };
    return renderExplorer({ model: part, el: side });
  });
  return () => closers.forEach((close) => close());
};
