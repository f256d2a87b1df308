// The text that joint decoding finds at each weight, above the decoder's attention as it reads it.

const MAP = { left: 40, right: 80, top: 20, foot: 36, row: 14 };

function drawMap({ tokens, attention, steps, frames }, mostRows, width) {
  const [rows, T] = attention.shape;
  const [shares, logP] = [unpack(attention), unpack(steps)];
  const [dx, dy] = [(width - MAP.left - MAP.right) / T, Math.min(MAP.row, 520 / mostRows)];
  const x = (t) => MAP.left + t * dx;
  const y = (u) => MAP.top + (mostRows - u) * dy;
  const note = (x, y, text) => svg("text", { x, y, class: "rnnt-caption" }, text);
  const drawRow = (u) => {
    const row = shares.subarray(u * T, (u + 1) * T);
    const [peak, middle] = [Math.max(...row), y(u + 0.5)];
    const cell = (t) => svg("rect", { x: x(t), y: y(u + 1), width: dx, height: dy, opacity: row[t] / peak });
    return svg(
      "g", { class: "rnnt-row" },
      svg("title", {}, `${tokens[u]}: probability ${formatExp(logP[u], 2)}, most attention on frame ${row.indexOf(peak)}`),
      svg("text", { x: MAP.left - 18, y: middle, class: "rnnt-label" }, tokens[u]),
      range(T).filter((t) => row[t] > 0.02 * peak).map(cell),
      u < frames.length && svg("circle", { cx: x(frames[u] + 0.5), cy: middle, r: 3 }),
      svg("path", { d: `M${x(T) + 12},${middle}h${1 + 60 * Math.exp(logP[u])}` }),
    );
  };
  return svg(
    "svg", { width, height: y(0) + MAP.foot, role: "img", "aria-label": "Attention map" },
    svg("rect", { class: "rnnt-sheet", x: x(0), y: y(rows), width: T * dx, height: rows * dy }),
    range(rows).map(drawRow),
    range(T).filter((t) => t % 10 === 0).map((t) => note(x(t + 0.5), y(0) + 12, t)),
    note(x(T / 2), y(0) + 28, "frame t"),
    note(x(T) + 42, y(rows) - 10, "p(token)"),
  );
}

function render({ model, el }) {
  const cases = model.get("cases");
  const state = { utterance: 0, step: 0, width: 640 };
  const update = (change) => (Object.assign(state, change), paint());
  const weights = stepper("CTC weight", (step) => update({ step }), 1200);
  const said = choice("utterance", { ...cases.map((one) => one.said) }, (i) => update({ utterance: Number(i) }));
  const stage = html("div", { class: "rnnt-stage" });
  const written = html("div", { class: "rnnt-written", "aria-live": "polite" });

  function paint() {
    const { results, said: truth } = cases[state.utterance];
    state.step = Math.min(state.step, results.length - 1);
    const result = results[state.step];
    const [decoder, ctc] = unpack(result.totals);
    weights.show(state.step, results.length - 1, `CTC weight ${result.weight}`);
    said.show(String(state.utterance));
    setChildren(
      written,
      result.text === truth ? "Right: " : "Wrong: ",
      html("b", { class: "rnnt-label" }, result.text || "(nothing)"),
      html("div", { class: "rnnt-hint" }, `ln P is ${formatLog(decoder, 1)} for the decoder and ${formatLog(ctc, 1)} for CTC`),
    );
    setChildren(stage, drawMap(result, Math.max(...results.map((r) => r.tokens.length)), state.width));
  }

  mount(el, "rnnt-attention").append(
    said.element, weights.element, written, stage,
    html("div", { class: "rnnt-hint" }, "Green is attention, scaled in each row. A dot is where CTC's best path writes that label."),
  );
  paint();
  const stopWatching = watchWidth(stage, (width) => update({ width }));
  return () => (weights.stop(), stopWatching());
}
