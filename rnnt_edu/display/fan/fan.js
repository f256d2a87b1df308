// The arcs out of one node of a TDT lattice, and the table of products that weighs them.

const FAN = { dx: 74, leastDx: 44, dy: 58, margin: 30 };
const FAN_KINDS = ["rnnt-blank", "rnnt-label"];

function drawFan({ fans, durations }, [t, u], width, choose) {
  const [T, U] = [fans.length, fans[0].length - 1];
  const dx = clamp((width - 2 * FAN.margin - 14) / T, FAN.leastDx, FAN.dx);
  const x = (t) => FAN.margin + 14 + t * dx;
  const y = (u) => FAN.margin + (U - u) * FAN.dy;
  const arcs = fans[t][u].rows.map(({ cells }, du) =>
    cells.map(({ weight }, i) => {
      if (weight === null) return null;
      const d = durations[i];
      const sag = du === 0 ? 26 * (d - 1) : 0; // a long blank passes below the nodes that it skips
      const path = `M${x(t)},${y(u)}Q${x(t + d / 2)},${y(u + du / 2) + sag} ${x(t + d)},${y(u + du)}`;
      return svg("path", { d: path, class: `rnnt-ray ${FAN_KINDS[du]}`, "stroke-width": 1.5 + 16 * weight });
    }),
  );
  const node = (s, v) => {
    const kind = s === t && v === u ? "rnnt-dot rnnt-here" : "rnnt-dot";
    return svg("circle", { class: kind, cx: x(s), cy: y(v), r: 13, "data-node": [s, v], onclick: () => choose(s, v) });
  };
  const axis = y(0) + Math.max(32, 13 * Math.max(...durations)); // below the longest blank
  const note = (x, y, text) => svg("text", { x, y, class: "rnnt-caption" }, text);
  return svg(
    "svg", { width: x(T) + FAN.margin, height: axis + 12 },
    arcs,
    range(T).map((s) => range(U + 1).map((v) => node(s, v))),
    svg("circle", { class: "rnnt-end", cx: x(T), cy: y(U), r: 13 }),
    note(x(T), y(U) - 22, "end"),
    range(T + 1).map((s) => note(x(s), axis, `t=${s}`)),
    range(U + 1).map((v) => note(14, y(v), `u=${v}`)),
  );
}

function tabulateFan({ heads, rows }, [t, u]) {
  const lines = rows.map(({ name, cells }, du) =>
    html(
      "tr", { class: FAN_KINDS[du] }, html("th", {}, name),
      cells.map(({ weight, text }) => html("td", { class: weight === null ? "rnnt-missing" : null }, text)),
    ),
  );
  const top = html("tr", {}, html("th", {}, `(${t}, ${u})`), heads.map((head) => html("th", { class: "rnnt-duration" }, head)));
  return html("table", {}, top, lines.reverse());
}

function render({ model, el }) {
  const content = model.get("content");
  let [node, width] = [content.node, 0];
  const stage = html("div", { class: "rnnt-stage", tabindex: 0, role: "group", "aria-label": "The arcs out of a node" });
  const products = html("div", { class: "rnnt-stage", "aria-live": "polite" });

  function choose(t, u) {
    node = [clamp(t, 0, content.fans.length - 1), clamp(u, 0, content.fans[0].length - 1)];
    setChildren(stage, drawFan(content, node, width, choose));
    setChildren(products, tabulateFan(content.fans[node[0]][node[1]], node));
  }

  const both = html("div", { class: "rnnt-spread" }, stage, products);
  mount(el, "rnnt-fan", () => arrowKeys((right, up) => choose(node[0] + right, node[1] + up)))
    .append(both, html("div", { class: "rnnt-hint" }, "Click a node, or move with the arrow keys."));
  return watchWidth(both, (available) => ((width = available), choose(...node)));
}
