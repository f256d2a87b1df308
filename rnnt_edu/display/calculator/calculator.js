// The peak memory of each method, from the terms in bench/memory.py.

/** As factors() in bench/memory.py. A test holds the two together. */
function factors({ B, T, U, V, D, W }, format) {
  const rows = U + 1;
  const tile = Math.min(B * T * rows, Math.max(Math.floor(format.tile_numbers / Math.max(V, D)), 256));
  return { B, T, V, D, tile, rows, band: Math.min(W, rows), vectors: T + rows, excess: Math.max(D - V, 0), ...format };
}

function formatBytes(bytes) {
  const power = clamp(Math.floor(Math.log10(Number(bytes.toPrecision(3))) / 3), 0, 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function render({ model, el }) {
  const [formats, terms, parts] = ["formats", "terms", "parts"].map((name) => model.get(name));
  const sizes = { ...model.get("sizes") };
  let format = Object.keys(formats)[0];
  const total = (values) => values.reduce((a, b) => a + b, 0);
  const swatch = (i, more = {}) => html("span", { class: `rnnt-part rnnt-part${i}`, ...more });

  function slider([name, [text, stops]]) {
    const input = html("input", { type: "range", min: 0, max: stops.length - 1, value: stops.indexOf(sizes[name]), "aria-label": text });
    const shown = html("b");
    const show = () => input.setAttribute("aria-valuetext", (shown.textContent = sizes[name].toLocaleString("en")));
    input.addEventListener("input", () => ((sizes[name] = stops[input.valueAsNumber]), show(), paint()));
    show();
    return html("label", {}, html("span", {}, html("i", {}, name), ` ${text}`), input, shown);
  }
  const names = Object.fromEntries(Object.keys(formats).map((name) => [name, name]));
  const numbers = choice("numbers", names, (name) => ((format = name), paint()));
  const bars = html("div", { class: "rnnt-methods", "aria-live": "polite" });
  const note = html("div", { class: "rnnt-hint" });

  function paint() {
    const values = factors(sizes, formats[format]);
    const bytes = ([, count, product]) => product.split(" ").reduce((x, name) => x * values[name], count);
    const methods = Object.entries(terms).map(([method, list]) => [
      method, parts.map((part) => total(list.filter((term) => term[0] === part).map(bytes))),
    ]);
    const largest = Math.max(...methods.map(([, split]) => total(split)));
    setChildren(bars, methods.map(([method, split]) => [
      html("b", {}, method),
      html("div", { class: "rnnt-track" }, split.map((x, i) => swatch(i, { style: `width:${(100 * x) / largest}%` }))),
      html("b", { "data-method": method, "data-bytes": total(split) }, formatBytes(total(split))),
      html("div", { class: "rnnt-split" }, split.map((x, i) => x > 0 && html("span", {}, swatch(i), `${parts[i]} ${formatBytes(x)}`))),
    ]));
    numbers.show(format);
    const needed = Math.ceil(sizes.U / sizes.T) + 1;
    note.textContent = [
      "Estimates for the joiner and the loss, forwards and backwards.",
      format.endsWith("GPU") ? "Those for a GPU have not been checked on one." : "",
      sizes.W < needed ? `No path fits in this band: it needs W of at least ${needed}.` : "",
    ].join(" ");
  }

  const sliders = html("div", { class: "rnnt-sizes" }, Object.entries(model.get("sliders")).map(slider));
  mount(el, "rnnt-calculator").append(sliders, numbers.element, bars, note);
  paint();
}
