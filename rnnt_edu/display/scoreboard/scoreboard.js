// Models in rows and costs in columns, as bars that can be sorted and read as ratios.

const formatCost = (x) => (x >= 100 ? Math.round(x).toLocaleString("en") : String(Number(x.toPrecision(2))));

function render({ model, el }) {
  const [names, columns] = [model.get("names"), model.get("columns")];
  const state = { sort: null, yardstick: null };
  const toggle = (key, value) => () => ((state[key] = state[key] === value ? null : value), paint());
  const headings = columns.map(({ heading }, c) => button(heading, `Sort by ${heading}`, toggle("sort", c)));
  const models = names.map((name, i) => button(name, `Compare with ${name}`, toggle("yardstick", i)));
  const cells = names.map(() => columns.map(() => html("td")));
  const rows = names.map((_, i) => html("tr", {}, html("th", { scope: "row" }, models[i]), cells[i]));
  const body = html("tbody", {}, rows);

  function drawCost({ costs }, i) {
    if (costs[i] === null) return html("span", { class: "rnnt-caption" }, "–");
    const unit = state.yardstick === null ? null : costs[state.yardstick];
    return [
      html("span", {}, unit ? `×${formatCost(costs[i] / unit)}` : formatCost(costs[i])),
      html("div", { class: "rnnt-cost", style: `width: ${(100 * costs[i]) / (Math.max(...costs) || 1)}%` }),
    ];
  }
  function paint() {
    headings.forEach((b, c) => b.setAttribute("aria-pressed", c === state.sort));
    models.forEach((b, i) => b.setAttribute("aria-pressed", i === state.yardstick));
    cells.forEach((row, i) => row.forEach((cell, c) => setChildren(cell, drawCost(columns[c], i))));
    const key = (i) => (state.sort === null ? i : (columns[state.sort].costs[i] ?? Number.MAX_VALUE));
    const order = range(names.length).sort((i, j) => key(i) - key(j)).map((i) => rows[i]);
    // Moving a row takes the keyboard's focus from it, so rows that are in order stay put.
    if (order.some((row, i) => body.children[i] !== row)) body.append(...order);
  }

  const head = html("thead", {}, html("tr", {}, html("td"), headings.map((b) => html("th", { scope: "col" }, b))));
  mount(el, "rnnt-scoreboard").append(
    html("div", { class: "rnnt-stage" }, html("table", {}, head, body)),
    html("div", { class: "rnnt-hint" }, "Shorter is better. Press a heading to sort, or a name to see the others as multiples of it. Press again to undo."),
  );
  paint();
}
