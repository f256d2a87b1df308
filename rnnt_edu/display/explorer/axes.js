// Where things go, in pixels, and the labels round the lattice.

const MARGIN = { numbers: 40, top: 8, bottom: 40 };
const COLUMN = 104;
const WITH_NUMBERS = { dx: 52, dy: 68, columns: 13, rows: 9 }; // the least room, and the largest lattice
const MOST_GRAPH_ARCS = 1500;

/**
 * Lattices are laid out afresh for each width, not scaled, so text keeps its size. One that is
 * small enough for numbers keeps them at any width, and scrolls if it must.
 */
function layOut(lattice, available) {
  const [columns, rows] = [lattice.frames + 1, lattice.rows];
  const numbers = !lattice.pooled && columns <= WITH_NUMBERS.columns && rows <= WITH_NUMBERS.rows;
  // A long transcript needs room too, to be written under its spectrogram on about three lines.
  const letters = lattice.rowLabels.reduce((n, { text, colour }) => n + (colour === "label" ? text.length : 0), 0);
  const least = numbers ? WITH_NUMBERS.dx : clamp((letters * STRIP.letter) / 3, 100, lattice.pooled ? 100 : 700) / columns;
  const pitch = (margins) => clamp((available - margins) / columns, least, COLUMN);
  const dy = Math.max(Math.min(clamp(0.85 * pitch(60), 15, 84), 460 / rows), numbers ? WITH_NUMBERS.dy : 0);
  const names = rowNames(lattice.rowLabels, rows, dy);
  const left = MARGIN.numbers + names.width + (lattice.top < 100 ? 4 : lattice.top < 1000 ? 10 : 18);
  const right = numbers ? 2 : lattice.frames < 1000 ? 14 : 22; // for the last tick
  const dx = pitch(left + right);
  const cell = Math.min(dx, dy);
  const floor = MARGIN.top + dy * rows;
  const sag = Math.max(...lattice.kinds.map(({ bend }) => bend)); // of the arcs below the lowest row
  const axis = floor + (numbers ? Math.max((sag - 0.5) * dy + 16, 0) : 0);
  const x = (t) => left + (t + 0.5) * dx;
  const y = (u) => floor - (u + 0.5) * dy;
  const frameAt = (px) => Math.floor((px - left) / dx);
  return {
    left, dx, dy, floor, axis, x, y, numbers, names, frameAt,
    cramped: dx < 80,
    width: Math.floor(left + dx * columns + right),
    height: axis + MARGIN.bottom,
    graph: numbers || (!lattice.pooled && cell >= 22 && lattice.arcs.length <= MOST_GRAPH_ARCS),
    radius: numbers ? clamp(0.31 * cell, 18, 22) : 0.22 * cell,
    centre: (node) => [x(lattice.t(node)), y(lattice.u(node))],
    nodeAt: (px, py) => lattice.at(frameAt(px), Math.floor((floor - py) / dy)),
  };
}

function drawAxes(lattice, { x, y, dx, dy, axis, left, names }) {
  const text = (px, py, content) => svg("text", { x: px, y: py, class: "rnnt-tick" }, content);
  const rowTitle = text(0, 0, lattice.rowTitle);
  rowTitle.setAttribute("transform", `translate(8 ${y(lattice.top / 2)}) rotate(-90)`);
  return svg(
    "g", {},
    ticks(lattice.frames, dx, lattice.frames < 10000 ? 34 : 50).map((t) => text(x(t), axis + 11, t)),
    ticks(lattice.top, dy, 18).map((u) => text(lattice.top < 100 ? 26 : lattice.top < 1000 ? 30 : 34, y(u), u)),
    names.draw(left - 4, y),
    text(x(lattice.frames / 2), axis + 30, "frame t"),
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
