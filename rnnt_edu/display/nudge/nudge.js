// Python has computed the loss and gradient for every nudge of every logit. This shows one.

const NUDGE_CELL = { widest: 116, slot: 12, height: 88, left: 34, scale: 44 };

function nudgeLogit(content, index) {
  const [, rows, V] = content.shape;
  const [t, u, v] = [Math.floor(index / (rows * V)), Math.floor(index / V) % rows, index % V];
  const kind = v === 0 ? "blank" : v === content.targets[u] ? "label" : "other";
  return { t, u, v, kind, token: content.vocabulary[v] };
}

/** Word pieces are wider than their bars, which are then numbered. */
const isNumbered = ({ vocabulary }) => vocabulary.some((token) => [...token].length > 1);

/** A bar for each logit, in a box for each node. */
function nudgeGrid(content, available, onChoose) {
  const [T, rows, V] = content.shape;
  const { height, left, scale } = NUDGE_CELL;
  const narrowest = 12 + V * NUDGE_CELL.slot * (V > 10 ? 1.6 : 1);
  const width = Math.max(Math.min((available - left) / T, NUDGE_CELL.widest), narrowest);
  const slot = (width - 12) / V;
  const top = (u) => (rows - 1 - u) * height;
  const bars = range(T * rows * V).map((index) => {
    const { t, u, v, kind, token } = nudgeLogit(content, index);
    const [x, y] = [left + t * width + 6 + v * slot, top(u)];
    const back = svg("rect", { x, y: y + 3, width: slot, height: height - 6, rx: 3, fill: "var(--accent)" });
    const bar = svg("rect", { x: x + 2, width: slot - 4, fill: "currentColor" });
    const group = svg(
      "g", { class: `rnnt-${kind}`, "data-logit": `${t},${u},${v}`, onclick: () => onChoose(index) },
      back, bar, svg("text", { x: x + slot / 2, y: y + 13 }, isNumbered(content) ? v : token),
    );
    return { group, back, bar, zero: y + height / 2 + 4 };
  });
  const boxes = range(T).flatMap((t) => range(rows).map((u) => {
    const [x, y] = [left + t * width + 3, top(u) + 2];
    return [
      svg("rect", { x, y, width: width - 6, height: height - 4, rx: 5, fill: "var(--wash)" }),
      svg("path", { d: `M${x},${y + height / 2 + 2}h${width - 6}`, stroke: "var(--rule)" }),
    ];
  }));
  const element = svg(
    "svg", { width: Math.floor(left + T * width), height: rows * height + 20 }, boxes, bars.map((b) => b.group),
    range(T).map((t) => svg("text", { x: left + (t + 0.5) * width, y: rows * height + 10 }, `t=${t}`)),
    range(rows).map((u) => svg("text", { x: 17, y: top(u) + height / 2 }, `u=${u}`)),
  );
  function paint(gradient, chosen) {
    bars.forEach(({ back, bar, zero }, i) => {
      back.setAttribute("fill-opacity", i === chosen ? 0.3 : 0);
      bar.setAttribute("y", zero - scale * Math.max(gradient[i], 0));
      bar.setAttribute("height", scale * Math.abs(gradient[i]));
    });
  }
  return { element, paint, x: (t) => left + (t + 0.5) * width };
}

/** The loss along one logit, with its tangent. All logits share `limits`, so slopes compare. */
function nudgeCurve(offsets, losses, [low, high], step, slope, width) {
  const x = (offset) => 40 + ((width - 60) * (offset - offsets[0])) / (offsets.at(-1) - offsets[0]);
  const y = (loss) => 190 - (180 * (loss - low)) / (high - low);
  const [at, loss] = [offsets[step], losses[step]];
  const line = (points, stroke, width) => svg("polyline", { points: points.join(" "), stroke, fill: "none", "stroke-width": width });
  const levels = ticks(high - low, 180 / (high - low), 18).map((i) => low + i);
  return svg(
    "svg", { width, height: 216 },
    levels.map((tick) => [line([[40, y(tick)], [width - 20, y(tick)]], "var(--rule)", 1), svg("text", { x: 18, y: y(tick) }, formatLog(tick, 0))]),
    offsets.filter((_, i) => i % 4 === 0).map((offset) => svg("text", { x: x(offset), y: 204 }, formatLog(offset, 0))),
    line(offsets.map((offset, i) => [x(offset), y(losses[i])]), "var(--ink)", 2),
    line([-1, 1].map((d) => [x(at + d), y(loss + d * slope)]), "var(--accent)", 3),
    svg("circle", { cx: x(at), cy: y(loss), r: 5, fill: "var(--accent)" }),
  );
}

function render({ model, el }) {
  const content = model.get("content");
  const { offsets, start, shape: [T, rows, V] } = content;
  const [losses, probabilities, gradients] = [content.losses, content.probabilities, content.gradients].map(unpack);
  const [count, steps] = [T * rows * V, offsets.length];
  const limits = [Math.floor(Math.min(...losses)), Math.floor(Math.max(...losses)) + 1];
  let [chosen, grid] = [(start[0] * rows + start[1]) * V + start[2], null];

  const slider = html("input", { type: "range", min: 0, max: steps - 1, value: (steps - 1) / 2, oninput: paint });
  const stage = html("div", { class: "rnnt-stage" });
  const [heading, curve, table] = [html("div", { class: "rnnt-heading" }), html("div"), html("table")];
  function choose(index) {
    chosen = index;
    slider.value = (steps - 1) / 2;
    paint();
  }
  function move(right, up) {
    const { t, u, v } = nudgeLogit(content, chosen);
    const [column, row] = [clamp(t * V + v + right, 0, T * V - 1), clamp(u + up, 0, rows - 1)];
    choose((Math.floor(column / V) * rows + row) * V + (column % V));
    reveal(stage, grid.x(Math.floor(column / V)));
  }
  function paint() {
    const step = slider.valueAsNumber;
    const at = chosen * steps + step;
    const gradient = gradients.subarray(at * count, (at + 1) * count);
    const { t, u, kind, token } = nudgeLogit(content, chosen);
    const row = (name, value, decimals) => html("tr", {}, html("td", {}, name), html("td", { "data-value": name }, formatLog(value, decimals)));
    grid.paint(gradient, chosen);
    slider.setAttribute("aria-valuetext", offsets[step]);
    setChildren(heading, "Loss against the logit of ", html("span", { class: `rnnt-chip rnnt-${kind}` }, token), ` at (${t}, ${u})`);
    setChildren(curve, nudgeCurve(offsets, losses.subarray(chosen * steps, (chosen + 1) * steps), limits, step, gradient[chosen], curve.clientWidth || 260));
    setChildren(table, row("nudge", offsets[step], 1), row("probability", probabilities[at]), row("loss", losses[at]), row("gradient", gradient[chosen]));
  }
  const legend = content.vocabulary.map((token, v) => `${v} is ${token}`).join(", ");
  const root = mount(el, "rnnt-nudge", () => arrowKeys(move));
  root.append(
    html(
      "div", { class: "rnnt-nudge-panels" },
      html("div", { class: "rnnt-nudge-grid", tabindex: 0, role: "group", "aria-label": "Choose a logit" },
        html("div", { class: "rnnt-heading" }, "The gradient for every logit"), stage,
        isNumbered(content) && html("div", { class: "rnnt-hint" }, legend)),
      html("div", { class: "rnnt-nudge-side" }, heading, curve, html("label", {}, "Nudge", slider), table),
    ),
    html("div", { class: "rnnt-hint" }, "Click a bar or use the arrow keys, then drag the slider. Where a bar points down, raising that logit lowers the loss."),
  );
  return watchWidth(root, () => {
    grid = nudgeGrid(content, stage.clientWidth, choose);
    setChildren(stage, grid.element);
    paint();
  });
}
