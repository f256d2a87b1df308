// The arcs out of one node of a TDT lattice, and the table of products that weighs them.

const FAN = { dx: 74, dy: 58, margin: 30 };
const FAN_KINDS = ["rnnt-blank", "rnnt-label"];

function drawFan({ fans, durations }, [t, u], choose) {
  const [T, U] = [fans.length, fans[0].length - 1];
  const x = (t) => FAN.margin + 14 + t * FAN.dx;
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
    return svg("circle", { class: kind, cx: x(s), cy: y(v), r: 10, "data-node": [s, v], onclick: () => choose(s, v) });
  };
  const note = (x, y, text) => svg("text", { x, y, class: "rnnt-caption" }, text);
  return svg(
    "svg", { width: x(T) + FAN.margin, height: y(0) + 44 },
    arcs,
    range(T).map((s) => range(U + 1).map((v) => node(s, v))),
    svg("circle", { class: "rnnt-end", cx: x(T), cy: y(U), r: 10 }),
    note(x(T), y(U) - 20, "end"),
    range(T + 1).map((s) => note(x(s), y(0) + 32, `t=${s}`)),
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
  let node = content.node;
  const stage = html("div", { class: "rnnt-spread", tabindex: 0, "aria-label": "The arcs out of a node", onkeydown });

  function choose(t, u) {
    node = [clamp(t, 0, content.fans.length - 1), clamp(u, 0, content.fans[0].length - 1)];
    setChildren(stage, drawFan(content, node, choose), tabulateFan(content.fans[node[0]][node[1]], node));
  }
  function onkeydown(event) {
    const move = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    choose(node[0] + move[0], node[1] + move[1]);
  }

  mount(el, "rnnt-fan").append(stage, html("div", { class: "rnnt-hint" }, "Click a node, or move with the arrow keys."));
  choose(...node);
}
