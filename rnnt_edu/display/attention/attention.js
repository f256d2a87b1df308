// The text that joint decoding finds at each weight, above the decoder's attention as it reads it.

const MAP = { right: 80, top: 20, foot: 38, row: 14 };

function drawMap({ tokens, attention, steps, frames }, { mostRows, left, width, chosen }) {
  const [rows, T] = attention.shape;
  const [shares, logP] = [unpack(attention), unpack(steps)];
  const [dx, dy] = [(width - left - MAP.right) / T, MAP.row];
  const x = (t) => left + t * dx;
  const y = (u) => MAP.top + (mostRows - u) * dy;
  const note = (x, y, text) => svg("text", { x, y, class: "rnnt-caption" }, text);
  const drawRow = (u) => {
    const row = shares.subarray(u * T, (u + 1) * T);
    const [peak, middle] = [Math.max(...row), y(u + 0.5)];
    const cell = (t) => svg("rect", { x: x(t), y: y(u + 1), width: dx, height: dy, opacity: row[t] / peak });
    return svg(
      "g", { class: u === chosen ? "rnnt-row rnnt-chosen" : "rnnt-row", "data-row": u },
      svg("rect", { class: "rnnt-lane", y: y(u + 1), width, height: dy }),
      svg("text", { x: left - 6, y: middle, class: "rnnt-label rnnt-row-name" }, shorten(tokens[u])),
      range(T).filter((t) => row[t] > 0.02 * peak).map(cell),
      u < frames.length && svg("circle", { cx: x(frames[u] + 0.5), cy: middle, r: 3 }),
      svg("path", { d: `M${x(T) + 12},${middle}h${1 + 60 * Math.exp(logP[u])}` }),
    );
  };
  return svg(
    "svg", { width, height: y(0) + MAP.foot, role: "img", "aria-label": "Attention map" },
    svg("rect", { class: "rnnt-sheet", x: x(0), y: y(rows), width: T * dx, height: rows * dy }),
    range(rows).map(drawRow),
    ticks(T - 1, dx, 40).map((t) => note(x(t + 0.5), y(0) + 12, t)),
    note(x(T / 2), y(0) + 29, "frame t"),
    note(x(T) + 42, y(rows) - 10, "p(token)"),
  );
}

function describeRow({ tokens, attention, steps }, u) {
  const row = unpack(attention).subarray(u * attention.shape[1], (u + 1) * attention.shape[1]);
  return `${tokens[u]} has probability ${formatExp(unpack(steps)[u], 2)}, and most attention on frame ${row.indexOf(Math.max(...row))}.`;
}

function render({ model, el }) {
  const cases = model.get("cases");
  const state = { utterance: 0, step: 0, row: 0 };
  const update = (change) => (Object.assign(state, change), paint());
  const weights = stepper("CTC weight", (step) => update({ step }), 1200);
  const said = choice("utterance", { ...cases.map((one) => one.said) }, (i) => update({ utterance: Number(i) }));
  function point({ target }) {
    const row = Number(target.closest("[data-row]")?.dataset.row ?? state.row);
    if (row !== state.row) update({ row });
  }
  const stage = html("div", { class: "rnnt-stage", tabindex: 0, "aria-label": "Choose a token", onpointermove: point, onclick: point });
  const reading = html("div", { "data-value": "row", "aria-live": "polite" });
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
    state.row = clamp(state.row, 0, result.tokens.length - 1);
    const mostRows = Math.max(...results.map((r) => r.tokens.length));
    const left = widestText(results.flatMap((r) => r.tokens.map(shorten))) + 10;
    setChildren(stage, drawMap(result, { mostRows, left, width: state.width, chosen: state.row }));
    reading.textContent = describeRow(result, state.row);
  }

  const keys = { ...weights.keys, ...arrowKeys((right, up) => (up ? update({ row: state.row + up }) : weights.move(right))) };
  mount(el, "rnnt-attention", () => keys).append(
    said.element, weights.element, written, stage, reading,
    html("div", { class: "rnnt-hint" }, "Green is attention, scaled in each row. A dot is where CTC's best path writes that label. Point at a row, or use ↑ and ↓."),
  );
  const stopWatching = watchWidth(stage, (width) => update({ width }));
  return () => (weights.stop(), stopWatching());
}
