// Where things go, in pixels, and the labels round the lattice.

const MARGIN = { left: 62, right: 6, top: 4, bottom: 40 };
const COLUMN = 104;
const MOST_GRAPH_ARCS = 1500;

const naturalWidth = (lattice) => MARGIN.left + MARGIN.right + COLUMN * (lattice.frames + 1);

/** Lattices are laid out afresh for each width, not scaled, so text keeps its size. */
function layOut(lattice, available) {
  const width = Math.min(available, naturalWidth(lattice));
  const dx = (width - MARGIN.left - MARGIN.right) / (lattice.frames + 1);
  const dy = Math.min(clamp(0.85 * dx, 15, 84), 460 / lattice.rows);
  const cell = Math.min(dx, dy);
  const floor = MARGIN.top + dy * lattice.rows;
  const x = (t) => MARGIN.left + (t + 0.5) * dx;
  const y = (u) => floor - (u + 0.5) * dy;
  return {
    width, dx, dy, floor, x, y,
    height: floor + MARGIN.bottom,
    graph: cell >= 22 && lattice.arcs.length <= MOST_GRAPH_ARCS,
    numbers: cell >= 56,
    radius: cell >= 56 ? Math.min(22, 0.31 * cell) : 0.22 * cell,
    centre: (node) => [x(lattice.t(node)), y(lattice.u(node))],
    nodeAt: (px, py) => lattice.at(Math.floor((px - MARGIN.left) / dx), Math.floor((floor - py) / dy)),
  };
}

function ticks(last, spacing, room) {
  const every = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((n) => n * spacing >= room) ?? 1000;
  return range(Math.floor(last / every) + 1).map((i) => i * every);
}

function drawAxes(lattice, { x, y, dx, dy, floor }) {
  const text = (px, py, className, content) => svg("text", { x: px, y: py, class: className }, content);
  const rowTitle = text(0, 0, "rnnt-tick", lattice.rowTitle);
  rowTitle.setAttribute("transform", `translate(8 ${y(lattice.top / 2)}) rotate(-90)`);
  return svg(
    "g", {},
    ticks(lattice.frames, dx, 30).map((t) => text(x(t), floor + 11, "rnnt-tick", t)),
    ticks(lattice.top, dy, 18).map((u) => text(29, y(u), "rnnt-tick", u)),
    dy >= 11 && lattice.rowLabels.map(({ row, text: token, colour }) =>
      text(50, y(row), `rnnt-row rnnt-${colour} ${dy < 22 ? "rnnt-small" : ""}`, token)),
    text(x(lattice.frames / 2), floor + 30, "rnnt-tick", "frame t"),
    lattice.top > 0 && rowTitle,
  );
}

/** A path as coloured line segments between node centres. */
function drawTrail(lattice, arcs, centre, className) {
  const segments = (colour) => arcs
    .filter((arc) => lattice.token(arc).colour === colour)
    .map((arc) => `M${centre(lattice.source(arc))}L${centre(lattice.target(arc))}`)
    .join("");
  const lines = ["blank", "label"].map((c) => svg("path", { class: `rnnt-${c}`, d: segments(c) }));
  return svg("g", { class: `rnnt-trail ${className}` }, lines);
}
