// Lattices side by side, each under its own band. A slider sets the width of them all.

function render({ model, el }) {
  const { rows, widths, index, panels } = model.get("content");
  const views = panels.map((panel) => ({
    ...panel,
    nodes: unpack(panel.occupancy),
    grid: cellGrid(panel.frames, rows, 420, clamp(32 + 16 * rows.length, 200, 420)),
    readout: html("div", { "data-value": "lost", "aria-live": "polite" }),
  }));
  const slider = stepper("width", choose, 1200);
  function choose(step) {
    const W = widths[step];
    slider.show(step, widths.length - 1, `W = ${W}`);
    for (const { grid, nodes, bands, readout } of views) {
      const { start, lost } = bands[step];
      const edge = (lift) => start.flatMap((s, t) => [t, t + 1].map((at) => [grid.x(at), grid.y(s + lift)]));
      grid.shade(nodes, (t, u) => (u >= start[t] && u < start[t] + W ? "var(--heat)" : "var(--accent)"));
      setChildren(grid.marks, svg("polygon", { points: [...edge(0), ...edge(W).reverse()].join(" "), stroke: "var(--ink)", "stroke-width": 1.5 }));
      readout.textContent = `lost mass ${formatShare(lost)}`;
    }
  }
  mount(el, "rnnt-pair").append(
    slider.element,
    html("div", { class: "rnnt-pair-panels" },
      views.map(({ title, grid, readout }) => html("div", {}, html("div", { class: "rnnt-heading" }, title), grid.element, readout))),
    html("div", { class: "rnnt-hint" }, "The shade is the full lattice's occupancy: green inside the band, and amber outside it."),
  );
  choose(index);
  return slider.stop;
}
