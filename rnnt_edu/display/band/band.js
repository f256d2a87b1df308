// A band that the reader drags. There are too many bands for Python to measure them all, so this
// script sums the paths inside one, from the package's arc weights.

/** Why a band that never falls holds no path, or "" if it holds one. */
function bandFault(start, W, U) {
  if (start[0] > 0) return "it misses the start, (0, 0)";
  const jump = start.findIndex((s, t) => t > 0 && s - start[t - 1] >= W);
  if (jump > 0) return `frames ${jump - 1} and ${jump} share no row`;
  return start.at(-1) + W <= U ? "its last frame misses the top row" : "";
}

function logAdd(a, b) {
  const high = Math.max(a, b);
  return high === -Infinity ? high : high + Math.log1p(Math.exp(Math.min(a, b) - high));
}

/** The forward algorithm, on the band's nodes alone. `weights` is (T, R, blank or label). */
function bandLoss(weights, R, start, W) {
  let entering = [0]; // by row: the log-probability of the blanks that come into this frame
  start.forEach((s, t) => {
    const leaving = [];
    let climbing = -Infinity;
    for (let u = s; u < s + W; u++) {
      const alpha = logAdd(entering[u] ?? -Infinity, climbing);
      const [blank, label] = weights.subarray(2 * (t * R + u));
      [leaving[u], climbing] = [alpha + blank, alpha + label];
    }
    entering = leaving;
  });
  return -(entering[R - 1] ?? -Infinity);
}

function render({ model, el }) {
  const { frames: T, rows, presets, full, ...content } = model.get("content");
  const [arcs, weights, R] = [unpack(content.occupancy), unpack(content.weights), rows.length];
  const nodes = range(T * R).map((i) => arcs[2 * i] + arcs[2 * i + 1]);
  const size = clamp(90 * T, 400, 620);
  const grid = cellGrid(T, rows, clamp(32 + 20 * R, 260, 420));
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
    grid.showBand(nodes, start, W);
    grid.marks.append(svg("rect", { ...grid.box(frame, start[frame], W), stroke: "var(--ink)", "stroke-dasharray": "3 3" }));
    const [fault, loss] = [bandFault(start, W, R - 1), bandLoss(weights, R, start, W)];
    const lost = Math.max(0, -Math.expm1(full - loss));
    const row = (name, value) => html("tr", {}, html("td", {}, name), html("td", { "data-value": name }, value));
    setChildren(
      table, row("lost mass", formatShare(lost)), row("full loss", formatLog(full)),
      row("pruned loss", formatLog(loss)),
      row(`rows in frame ${frame}`, `${start[frame]} to ${start[frame] + W - 1}`),
    );
    note.textContent = fault ? `The band holds no path: ${fault}.` : "";
    [meter.style.width, slider.value, width.textContent] = [`${100 * lost}%`, W, `W = ${W}`];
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
  const keys = {
    ...arrowKeys((right, up) => {
      const t = clamp(frame + right, 0, T - 1);
      move(t, start[t] + up);
    }),
    "+": () => reset(W + 1), "=": () => reset(W + 1), "-": () => reset(W - 1), Escape: () => reset(W),
  };
  const release = () => { grip = null; };
  mount(el, "rnnt-band", () => keys).append(
    html(
      "div", { class: "rnnt-band-panels" },
      html("div", {
        class: "rnnt-band-grid", style: `max-width: ${size}px`, tabindex: 0, role: "group", "aria-label": "Move the band",
        onpointerdown, onpointermove, onpointerup: release, onpointercancel: release,
      }, grid.element),
      html("div", { class: "rnnt-band-side" }, html("label", {}, width, slider), html("div", { class: "rnnt-band-meter" }, meter),
        table, button("Reset the band", "Reset the band", () => reset(W)), note),
    ),
    html("div", { class: "rnnt-hint" }, "Drag the band up and down. Keys: ← → choose a frame, ↑ ↓ move it, + − change the width, Escape resets. Occupancy outside the band is amber."),
  );
  model.on("change:band", paint);
  paint();
  return () => model.off("change:band", paint);
}
