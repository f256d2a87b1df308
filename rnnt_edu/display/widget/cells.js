// A table of node occupancies as shaded cells, with time running right and labels running up.

/** `rows` names each row. Cells and marks are drawn in frames and rows, and stretched to fit. */
function cellGrid(T, rows, height) {
  const [R, floor] = [rows.length, height - 34];
  const dy = floor / R;
  const names = rowNames(rows.map((text, row) => ({ row, text, colour: "label" })).slice(1), R, dy);
  const left = names.width + 8;
  const box = (t, u, tall = 1) => ({ x: t, y: u, width: 1, height: tall });
  const cells = range(T).flatMap((t) => range(R).map((u) => svg("rect", box(t, u))));
  const [marks, axis] = [svg("g", { class: "rnnt-marks" }), svg("g")];
  const sheet = svg(
    "g", {}, svg("rect", { width: T, height: R, fill: "var(--wash)" }),
    svg("g", { "shape-rendering": "crispEdges" }, cells), marks,
  );
  const drawing = svg("svg", { width: "100%", height }, sheet, axis, names.draw(left - 6, (u) => floor - (u + 0.5) * dy));
  const element = html("div", { class: "rnnt-cells" }, drawing);
  watchWidth(element, (width) => {
    const dx = (width - left - 10) / T;
    const caption = (t, y, text) => svg("text", { x: left + t * dx, y: floor + y, class: "rnnt-caption" }, text);
    sheet.setAttribute("transform", `translate(${left} ${floor}) scale(${dx} ${-dy})`);
    setChildren(axis, ticks(T - 1, dx, 30).map((t) => caption(t + 0.5, 11, t)), caption(T / 2, 26, "frame t"));
  });
  /** The square root keeps faint nodes visible. `colour(t, u)` may replace the usual hue. */
  function shade(occupancy, colour = () => "var(--heat)") {
    cells.forEach((cell, i) => fill(cell, { "fill-opacity": Math.sqrt(occupancy[i]), fill: colour(Math.floor(i / R), i % R) }, []));
  }
  return {
    element, marks, box, shade,
    /** Outlines the band whose frames begin at the rows `start`. What lies outside it is amber. */
    showBand(occupancy, start, W) {
      const edge = (lift) => start.flatMap((s, t) => [[t, s + lift], [t + 1, s + lift]]);
      shade(occupancy, (t, u) => (u >= start[t] && u < start[t] + W ? "var(--heat)" : "var(--accent)"));
      setChildren(marks, svg("polygon", { points: [...edge(0), ...edge(W).reverse()].join(" "), stroke: "var(--ink)", "stroke-width": 2 }));
    },
    /** The node [t, u] nearest to a pointer event. */
    nodeAt(event) {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(sheet.getScreenCTM().inverse());
      return [clamp(Math.floor(x), 0, T - 1), clamp(Math.floor(y), 0, R - 1)];
    },
  };
}
