// The spectrogram above the lattice, and the best path's tokens at their frames.

const STRIP = { image: 72, tick: 5, line: 15, lines: 6, letter: 7.3 };

/** Each word starts at its own frame, on the first line with room for it, or else is left out. */
function placeTokens(lattice, layout) {
  const written = (lattice.paths[0]?.arcs ?? []).filter((arc) => lattice.token(arc).writes);
  const tokens = written.map((arc) => {
    const [t, text] = [lattice.t(lattice.source(arc)), shorten(lattice.token(arc).text)];
    const half = (STRIP.letter * [...text].length) / 2;
    return { t, text, half, at: layout.x(t) + half - STRIP.letter / 2 };
  });
  const ends = range(lattice.pooled ? 1 : STRIP.lines).map(() => 0);
  return words(tokens).flatMap((word) => {
    const placed = spread(word, 0, layout.width);
    const gap = WORD_START.test(word[0].text) && !lattice.pooled ? 0 : STRIP.letter;
    const line = ends.findIndex((end) => end + gap <= placed[0].at - placed[0].half + 0.1);
    if (line < 0) return [];
    ends[line] = placed.at(-1).at + placed.at(-1).half;
    return placed.map((token) => ({ ...token, line }));
  });
}

function stripCanvas(strip, left, width) {
  const [rows, columns] = strip.shape;
  const canvas = html("canvas", { class: "rnnt-spectrogram", width: columns, height: rows });
  const pixels = new Uint8ClampedArray(unpack(strip).buffer);
  canvas.getContext("2d").putImageData(new ImageData(pixels, columns, rows), 0, 0);
  Object.assign(canvas.style, { left: `${left}px`, width: `${width}px`, height: `${STRIP.image}px` });
  return canvas;
}

function stripPainter(strip, lattice, layout) {
  const tokens = placeTokens(lattice, layout);
  const y = (line) => STRIP.image + STRIP.tick + (line + 0.5) * STRIP.line;
  const texts = tokens.map(({ at, line, text }) => svg("text", { x: at, y: y(line), class: "rnnt-label" }, text));
  const stems = tokens.map(({ t }) => `M${layout.x(t)},${STRIP.image}v${STRIP.tick}`).join("");
  const cursor = svg("rect", { class: "rnnt-cursor", width: Math.max(layout.dx, 2), height: STRIP.image });
  const overlay = svg(
    "svg", { width: layout.width, height: y(Math.max(0, ...tokens.map(({ line }) => line)) + 0.5) },
    cursor, svg("path", { class: "rnnt-stems", d: stems }), texts,
  );
  function paint(frame) {
    cursor.style.display = frame === null || frame >= lattice.frames ? "none" : "";
    cursor.setAttribute("x", layout.x((frame ?? 0) - 0.5));
    texts.forEach((text, i) => text.classList.toggle("rnnt-now", tokens[i].t === frame));
  }
  const canvas = stripCanvas(strip, layout.left, layout.dx * lattice.frames);
  return { element: html("div", { class: "rnnt-layers rnnt-strip" }, canvas, overlay), paint };
}
