// A table of node occupancies as shaded cells, with time running right and labels running up.

/** `rows` names each row. The cells stretch to fill a drawing that is `width` wide. */
function cellGrid(T, rows, width, height) {
  const [left, bottom] = [34, 32];
  const [dx, dy] = [(width - left) / T, (height - bottom) / rows.length];
  const x = (t) => left + t * dx;
  const y = (u) => (rows.length - u) * dy; // the lower edge of row u
  const box = (t, u, tall = 1) => ({ x: x(t), y: y(u + tall), width: dx, height: dy * tall });
  const cells = range(T).flatMap((t) => rows.map((_, u) => svg("rect", { ...box(t, u), fill: "var(--heat)" })));
  const marks = svg("g", { fill: "none" });
  const element = svg(
    "svg", { viewBox: `0 0 ${width} ${height}` },
    svg("rect", { x: left, width: width - left, height: y(0), fill: "var(--wash)" }),
    svg("g", { "shape-rendering": "crispEdges" }, cells), marks,
    rows.map((name, u) => svg("text", { x: left - 12, y: y(u + 0.5), "font-size": Math.min(13, dy) }, name)),
    range(T).filter((t) => T <= 12 || t % 5 === 0).map((t) => svg("text", { x: x(t + 0.5), y: y(0) + 10 }, t)),
    svg("text", { x: x(T / 2), y: y(0) + 25 }, "frame t"),
  );
  return {
    element, marks, x, y, box,
    /** The square root keeps faint nodes visible. `colour(t, u)` may replace the usual hue. */
    shade(occupancy, colour = () => "var(--heat)") {
      cells.forEach((cell, i) => fill(cell, {
        "fill-opacity": Math.sqrt(occupancy[i]), fill: colour(Math.floor(i / rows.length), i % rows.length),
      }, []));
    },
    /** The node [t, u] nearest to a pointer event. */
    nodeAt(event) {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
      return [clamp(Math.floor((point.x - left) / dx), 0, T - 1), clamp(Math.floor((y(0) - point.y) / dy), 0, rows.length - 1)];
    },
  };
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
