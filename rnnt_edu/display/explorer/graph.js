// A small lattice as circles and arrows. The elements are built once; paint() restyles them.

/** A quadratic curve from rim to rim. Long arcs bend, so that they miss the nodes between. */
function arcCurve(lattice, layout, arc) {
  const [from, to] = [lattice.source(arc), lattice.target(arc)].map(layout.centre);
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const normal = [(from[1] - to[1]) / length, (to[0] - from[0]) / length];
  const bend = 2 * lattice.kind(arc).bend * layout.dy;
  const control = [0, 1].map((i) => (from[i] + to[i]) / 2 + bend * normal[i]);
  const toward = (point, distance) => {
    const share = distance / Math.hypot(control[0] - point[0], control[1] - point[1]);
    return [0, 1].map((i) => point[i] + share * (control[i] - point[i]));
  };
  const [start, tip] = [toward(from, layout.radius + 1), toward(to, layout.radius + 2)];
  return {
    start, control, tip,
    middle: [0, 1].map((i) => (start[i] + 2 * control[i] + tip[i]) / 4),
    beforeTip: (distance) => toward(to, layout.radius + 2 + distance),
  };
}

function arcShape(lattice, layout, arc) {
  const curve = arcCurve(lattice, layout, arc);
  const upright = lattice.kind(arc).dt === 0;
  // Below a curve that sags; and above the nodes' rims, where the gap between them is narrow.
  const lift = lattice.kind(arc).bend > 0 ? -9 : layout.cramped ? 18 : 13;
  const [x, y] = [curve.middle[0] + (upright ? 8 : 0), curve.middle[1] - (upright ? 0 : lift)];
  const colour = `rnnt-${lattice.token(arc).colour}`;
  const halo = svg("path", { class: "rnnt-halo", d: `M${curve.start}Q${curve.control} ${curve.tip}` });
  const [line, head] = ["rnnt-line", "rnnt-head"].map((name) => svg("path", { class: name }));
  const group = svg("g", { class: `rnnt-arc ${colour}`, "data-arc": arc }, halo, line, head);
  const text = svg("text", { x, y, class: `rnnt-arc-text ${colour} ${upright ? "rnnt-upright" : ""}` });
  return { arc, curve, group, line, head, text, x, y, upright };
}

/**
 * Where long arcs cross, their labels would cover each other, or a node. Each moves to a free line,
 * or is left to the panel.
 */
function separateLabels(shapes, centres) {
  const taken = centres.flatMap(([x, y]) => [-6, 6].map((dy) => ({ x, y: y + dy, half: 14 })));
  for (const { text, x, y, upright } of shapes.filter(({ text }) => text.textContent)) {
    const half = textWidth(text.textContent, 10) / 2;
    const places = [0, -1, 1, -2].map((lines) => ({ x: upright ? x + half : x, y: y + lines * (LINE - 2), half }));
    const place = claim(places, taken);
    if (place) text.setAttribute("y", place.y);
    else text.textContent = "";
  }
}

function paintArc({ curve, group, line, head, text }, { weight = 0.12, dim = false, label = "" }, lit, layout) {
  const width = 0.9 + (Math.min(weight, 1) || 0) * (layout.numbers ? 7 : 0.7 * layout.radius);
  const size = (layout.numbers ? 5 : 3) + width;
  const [[x, y], [tipX, tipY]] = [curve.beforeTip(size), curve.tip];
  const [sideX, sideY] = [0.6 * (tipY - y), 0.6 * (x - tipX)];
  line.setAttribute("d", `M${curve.start}Q${curve.control} ${curve.beforeTip(size - 1)}`);
  line.setAttribute("stroke-width", width);
  head.setAttribute("d", `M${curve.tip}L${x + sideX},${y + sideY}L${x - sideX},${y - sideY}Z`);
  group.classList.toggle("rnnt-lit", lit);
  group.classList.toggle("rnnt-dim", dim && !lit);
  text.textContent = label;
}

function nodeShape(lattice, layout, node) {
  const r = layout.radius;
  const shade = svg("circle", { r, class: "rnnt-shade" });
  const text = svg("text");
  const group = svg(
    "g", { class: "rnnt-node", transform: `translate(${layout.centre(node)})`, "data-node": lattice.name(node) },
    lattice.isEnd(node) && svg("circle", { r: r + 3, class: "rnnt-rim" }),
    svg("circle", { r, class: "rnnt-disc" }), shade, svg("circle", { r, class: "rnnt-rim" }), text,
  );
  return { node, group, shade, text };
}

function paintNode({ node, group, shade, text }, look, layout) {
  const waiting = look.waiting?.(node) ?? false;
  shade.setAttribute("fill-opacity", waiting ? 0 : 0.6 * (look.heat?.(node) || 0));
  text.textContent = layout.numbers && !waiting ? (look.text?.(node) ?? "") : "";
  const room = 2 * layout.radius - 4;
  text.classList.toggle("rnnt-small", textWidth(text.textContent, 10.5) > room);
  if (textWidth(text.textContent, 9) > room) fill(text, { textLength: room, lengthAdjust: "spacingAndGlyphs" }, []);
  else text.removeAttribute("textLength");
  group.classList.toggle("rnnt-waiting", waiting);
  group.classList.toggle("rnnt-current", look.current?.(node) ?? false);
  group.classList.toggle("rnnt-focus", node === look.focus);
}

function outsideDots(lattice, layout) {
  const outside = range(lattice.frames * lattice.rows).filter((node) => !lattice.drawn[node]);
  return outside.map(layout.centre).map(([cx, cy]) => svg("circle", { cx, cy, r: 1.5, class: "rnnt-dot" }));
}

function graphPainter(lattice, layout) {
  const arcs = lattice.arcs.map((arc) => arcShape(lattice, layout, arc));
  const nodes = lattice.nodes.map((node) => nodeShape(lattice, layout, node));
  const element = svg(
    "svg", { width: layout.width, height: layout.height }, drawAxes(lattice, layout),
    outsideDots(lattice, layout), arcs.map((a) => a.group), nodes.map((n) => n.group), arcs.map((a) => a.text),
  );
  function paint(look) {
    const lit = new Set(look.lit);
    for (const shape of arcs) {
      const style = look.arc?.(shape.arc) ?? {};
      // With more than two arcs a node, labels on them all would overlap.
      const labelled = layout.numbers && (lit.has(shape.arc) || (lattice.K <= 2 && !style.dim));
      const label = layout.cramped ? style.label ?? style.token : [style.token, style.label].join(" ").trim();
      paintArc(shape, { ...style, label: labelled ? label : "" }, lit.has(shape.arc), layout);
    }
    if (layout.numbers) separateLabels(arcs, lattice.nodes.map(layout.centre));
    element.classList.toggle("rnnt-crowded", lattice.K > 3 && lit.size > 0);
    for (const shape of nodes) paintNode(shape, look, layout);
  }
  function arcAt(x, y) {
    const distance = ({ curve }) => Math.hypot(curve.middle[0] - x, curve.middle[1] - y);
    const near = arcs.filter((shape) => distance(shape) < 0.4 * layout.dx);
    return near.sort((a, b) => distance(a) - distance(b))[0]?.arc ?? null;
  }
  return { element, paint, arcAt };
}
