// Two occupancies of one lattice, with a cursor that they share.

function render({ model, el }) {
  const { frames: T, rows, captions, reference, ...content } = model.get("content");
  const [others, fixed] = [content.others, content.fixed].map(unpack);
  let [index, t, u] = [0, 0, 0];
  const tables = () => [others.subarray(index * fixed.length, (index + 1) * fixed.length), fixed];

  const panels = range(2).map(() => {
    const grid = cellGrid(T, rows, clamp(32 + 16 * rows.length, 200, 420));
    for (const name of ["pointerdown", "pointermove"]) grid.element.addEventListener(name, (event) => point(...grid.nodeAt(event)));
    return { grid, heading: html("div", { class: "rnnt-heading" }), value: html("div", { "data-value": "occupancy" }) };
  });
  const slider = stepper("setting", choose, 1200);
  function choose(step) {
    index = step;
    slider.show(index, captions.length - 1, captions[index]);
    panels.forEach(({ grid, heading }, i) => {
      grid.shade(tables()[i]);
      heading.textContent = [captions[index], reference][i];
    });
    point(t, u);
  }
  function point(frame, row) {
    [t, u] = [clamp(frame, 0, T - 1), clamp(row, 0, rows.length - 1)];
    panels.forEach(({ grid, value }, i) => {
      setChildren(grid.marks, svg("rect", { ...grid.box(t, u), stroke: "var(--accent)", "stroke-width": 2 }));
      value.textContent = `γ(${t}, ${u}) = ${tables()[i][t * rows.length + u].toFixed(3)}`;
    });
  }
  const keys = { ...slider.keys, ...arrowKeys((right, up) => point(t + right, u + up)) };
  mount(el, "rnnt-pair", () => keys).append(
    slider.element,
    html("div", { class: "rnnt-pair-panels", tabindex: 0, role: "group", "aria-label": "Choose a node" },
      panels.map(({ grid, heading, value }) => html("div", {}, heading, grid.element, value))),
    html("div", { class: "rnnt-hint" }, "Point at a node, or click and use the arrow keys, to read it in both lattices."),
  );
  choose(0);
  return slider.stop;
}
