// Lattices side by side, each under its own band. A slider sets the width of them all.

function render({ model, el }) {
  const { rows, widths, index, panels } = model.get("content");
  const views = panels.map((panel) => ({
    ...panel,
    nodes: unpack(panel.occupancy),
    grid: cellGrid(panel.frames, rows, clamp(32 + 16 * rows.length, 200, 420)),
    readout: html("div", { "data-value": "lost", "aria-live": "polite" }),
  }));
  const slider = stepper("width", choose, 1200);
  function choose(step) {
    const W = widths[step];
    slider.show(step, widths.length - 1, `W = ${W}`);
    for (const { grid, nodes, bands, readout } of views) {
      const { start, lost } = bands[step];
      grid.showBand(nodes, start, W);
      readout.textContent = `lost mass ${formatShare(lost)}`;
    }
  }
  mount(el, "rnnt-pair", () => slider.keys).append(
    slider.element,
    html("div", { class: "rnnt-pair-panels" },
      views.map(({ title, grid, readout }) => html("div", {}, html("div", { class: "rnnt-heading" }, title), grid.element, readout))),
    html("div", { class: "rnnt-hint" }, "The shade is the full lattice's occupancy: green inside the band, and amber outside it."),
  );
  choose(index);
  return slider.stop;
}
