// The spectrogram above the lattice, and the best path's tokens at their frames.

const STRIP = { image: 72, tokens: 22 };

/** Tokens that share a frame are nudged apart. Too many to fit are left out. */
function placeTokens(lattice, layout) {
  const written = (lattice.paths[0]?.arcs ?? []).filter((arc) => lattice.token(arc).writes);
  const tokens = written.map((arc) => {
    const [t, { text }] = [lattice.t(lattice.source(arc)), lattice.token(arc)];
    return { t, text, x: layout.x(t), half: 3.7 * text.length + 0.5 };
  });
  let edge = MARGIN.left;
  for (const token of tokens) edge = (token.x = Math.max(token.x, edge + token.half)) + token.half;
  edge = layout.width;
  for (const token of [...tokens].reverse()) edge = (token.x = Math.min(token.x, edge - token.half)) - token.half;
  return edge < 0 ? [] : tokens;
}

function stripCanvas(strip, width) {
  const [rows, columns] = strip.shape;
  const canvas = html("canvas", { class: "rnnt-spectrogram", width: columns, height: rows });
  const pixels = new Uint8ClampedArray(unpack(strip).buffer);
  canvas.getContext("2d").putImageData(new ImageData(pixels, columns, rows), 0, 0);
  Object.assign(canvas.style, { left: `${MARGIN.left}px`, width: `${width}px`, height: `${STRIP.image}px` });
  return canvas;
}

function stripPainter(strip, lattice, layout) {
  const tokens = placeTokens(lattice, layout);
  const texts = tokens.map(({ x, text }) => svg("text", { x, y: STRIP.image + 13, class: "rnnt-label" }, text));
  const stems = tokens.map(({ t, x }) => `M${layout.x(t)},${STRIP.image}L${x},${STRIP.image + 6}`).join("");
  const cursor = svg("rect", { class: "rnnt-cursor", width: Math.max(layout.dx, 2), height: STRIP.image });
  const overlay = svg(
    "svg", { width: layout.width, height: STRIP.image + STRIP.tokens },
    cursor, svg("path", { class: "rnnt-stems", d: stems }), texts,
  );
  function paint(frame) {
    cursor.style.display = frame === null || frame >= lattice.frames ? "none" : "";
    cursor.setAttribute("x", layout.x((frame ?? 0) - 0.5));
    texts.forEach((text, i) => text.classList.toggle("rnnt-now", tokens[i].t === frame));
  }
  const canvas = stripCanvas(strip, layout.dx * lattice.frames);
  return { element: html("div", { class: "rnnt-layers rnnt-strip" }, canvas, overlay), paint };
}
