// A band that the reader drags. Python sends the exact loss of each band; until it answers, or on
// a page with no kernel, two bounds are read from the full lattice's occupancy.

/** Why a band that never falls holds no path, or "" if it holds one. */
function bandFault(start, W, U) {
  if (start[0] > 0) return "it misses the start, (0, 0)";
  const jump = start.findIndex((s, t) => t > 0 && s - start[t - 1] >= W);
  if (jump > 0) return `frames ${jump - 1} and ${jump} share no row`;
  return start.at(-1) + W <= U ? "its last frame misses the top row" : "";
}

/** A lost path uses an arc that leaves the band, and a path through an outside node is lost. */
function lostBounds(arcs, T, R, inside) {
  let [low, high] = [0, 0];
  for (const t of range(T)) {
    for (const u of range(R)) {
      const [blank, label] = arcs.subarray(2 * (t * R + u));
      if (!inside(t, u)) low = Math.max(low, blank + label);
      else high += (t + 1 < T && !inside(t + 1, u) ? blank : 0) + (inside(t, u + 1) ? 0 : label);
    }
  }
  return [low, Math.min(high, 1)];
}

function render({ model, el }) {
  const { frames: T, rows, presets, full, occupancy } = model.get("content");
  const [arcs, R] = [unpack(occupancy), rows.length];
  const nodes = range(T * R).map((i) => arcs[2 * i] + arcs[2 * i + 1]);
  const size = clamp(90 * T, 400, 620);
  const grid = cellGrid(T, rows, size, clamp(32 + 20 * R, 260, 420));
  let { width: W, start } = model.get("band");
  let [frame, grip] = [0, null];

  const slider = html("input", { type: "range", min: presets[0].width, max: presets.at(-1).width, oninput: () => reset(slider.valueAsNumber) });
  const [width, meter, note] = [html("span"), html("div"), html("div", { class: "rnnt-note" })];
  const table = html("table", { "aria-live": "polite" });

  function send(band) {
    model.set("band", band);
    model.save_changes();
  }
  function reset(to) {
    const preset = presets.find((p) => p.width === to);
    if (preset) send({ width: to, start: preset.start });
  }
  /** Other frames are pushed along, so that the band never falls. */
  function move(t, row) {
    frame = t;
    const s = clamp(row, 0, R - W);
    if (s === start[t]) return paint();
    send({ width: W, start: start.map((old, i) => (i < t ? Math.min(old, s) : i > t ? Math.max(old, s) : s)) });
  }
  function paint() {
    ({ width: W, start } = model.get("band"));
    const inside = (t, u) => u >= start[t] && u < start[t] + W;
    const edge = (lift) => start.flatMap((s, t) => [t, t + 1].map((at) => [grid.x(at), grid.y(s + lift)]));
    grid.shade(nodes, (t, u) => (inside(t, u) ? "var(--heat)" : "var(--accent)"));
    setChildren(
      grid.marks,
      svg("polygon", { points: [...edge(0), ...edge(W).reverse()].join(" "), stroke: "var(--ink)", "stroke-width": 2 }),
      svg("rect", { ...grid.box(frame, start[frame], W), stroke: "var(--ink)", "stroke-dasharray": "3 3" }),
    );
    const fault = bandFault(start, W, R - 1);
    const known = [model.get("exact"), ...presets].find((p) => p.width === W && String(p.start) === String(start));
    const [low, high] = fault ? [1, 1] : known ? [known.lost, known.lost] : lostBounds(arcs, T, R, inside);
    const [from, to] = [formatShare(low), formatShare(high)];
    const row = (name, value) => html("tr", {}, html("td", {}, name), html("td", { "data-value": name }, value));
    setChildren(
      table, row("lost mass", from === to ? from : `${from} to ${to}`), row("full loss", formatLog(full)),
      row("pruned loss", fault ? "∞" : known ? formatLog(known.loss ?? Infinity) : "…"),
      row(`rows in frame ${frame}`, `${start[frame]} to ${start[frame] + W - 1}`),
    );
    note.textContent = fault ? `The band holds no path: ${fault}.` : known ? "" : "These are bounds from the occupancy. A running notebook gives the exact figure.";
    [meter.style.width, slider.value, width.textContent] = [`${100 * high}%`, W, `W = ${W}`];
  }
  function onpointerdown(event) {
    const [t, u] = grid.nodeAt(event);
    grip = clamp(u - start[t], 0, W - 1);
    event.currentTarget.setPointerCapture(event.pointerId);
    move(t, u - grip);
  }
  function onpointermove(event) {
    const [t, u] = grid.nodeAt(event);
    if (grip !== null) move(t, u - grip);
  }
  function onkeydown(event) {
    const [arrow, wider] = [ARROWS[event.key], { "+": 1, "=": 1, "-": -1, Escape: 0 }[event.key]];
    if (event.ctrlKey || event.metaKey || (!arrow && wider === undefined)) return;
    event.preventDefault();
    if (!arrow) return reset(W + wider);
    const t = clamp(frame + arrow[0], 0, T - 1);
    move(t, start[t] + arrow[1]);
  }
  const release = () => { grip = null; };
  mount(el, "rnnt-band").append(
    html(
      "div", { class: "rnnt-band-panels" },
      html("div", {
        class: "rnnt-band-grid", style: `max-width: ${size}px`, tabindex: 0, role: "group", "aria-label": "Move the band",
        onkeydown, onpointerdown, onpointermove, onpointerup: release, onpointercancel: release,
      }, grid.element),
      html("div", { class: "rnnt-band-side" }, html("label", {}, width, slider), html("div", { class: "rnnt-band-meter" }, meter),
        table, button("Reset the band", "Reset the band", () => reset(W)), note),
    ),
    html("div", { class: "rnnt-hint" }, "Drag the band up and down. Keys: ← → choose a frame, ↑ ↓ move it, + − change the width, Escape resets. Occupancy outside the band is amber."),
  );
  const events = ["change:band", "change:exact"];
  events.forEach((name) => model.on(name, paint));
  paint();
  return () => events.forEach((name) => model.off(name, paint));
}
