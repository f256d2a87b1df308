// One explorer for each lattice, under one row of tabs. This render() replaces explorer.js's.

function render({ model, el }) {
  const { captions, scenes, views } = model.get("content");
  const choose = (view) => (model.set("view", view), model.save_changes());
  const tabs = choice("View", viewTitles(views), choose, "rnnt-tabs");
  const row = html("div", { class: "rnnt-sides" });
  // A key that is pressed in neither explorer goes to both.
  const inAll = (key) => [key, () => explorers.forEach((explorer) => explorer.keys()[key]())];
  mount(el, "rnnt-side-by-side", () => Object.fromEntries(Object.keys(explorers[0].keys()).map(inAll))).append(tabs.element, row);
  const sides = captions.map((caption) => html("div", {}, html("div", { class: "rnnt-heading" }, caption)));
  row.append(...sides);
  const explorers = scenes.map((scene, i) => {
    const own = {
      content: { groups: [{ caption: "", labels: [""], scenes: [scene] }], views: [], strip: null },
      group: "", index: 0, start: { space: "probability", by: "node", step: null },
    };
    const part = {
      get: (name) => own[name] ?? model.get(name),
      set() {}, // With no tabs, groups or slider, an explorer has nothing to share.
      on: (event, callback) => model.on(event, callback),
      save_changes() {},
    };
    return new Explorer(part, sides[i]);
  });
  const showView = () => tabs.show(model.get("view"));
  model.on("change:view", showView);
  showView();
  return () => explorers.forEach((explorer) => explorer.close());
}
