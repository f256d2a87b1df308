// The peak memory of each method, from the terms in bench/memory.py.

const CLOSE = 1.1; // estimates that are nearer than this may be in the wrong order

/** As factors() in bench/memory.py. A test holds the two together. */
function factors({ B, T, U, V, D, W }, format, threads) {
  const { min, max, ceil, floor, sqrt } = Math;
  const rows = U + 1;
  const [nodes, band] = [B * T * rows, min(max(W, ceil(U / T) + 1), rows)];
  const tile = max(floor(format.tile_numbers / max(V, D)), 256);
  const spread = (format.total === 4 ? 16 : 36) * (1 / T + 1 / U);
  const kept = ceil(nodes * sqrt(spread / sqrt(1 + spread * spread)));
  const cells = (longest) => (T + U + 2) * 16 * ceil(longest / 16);
  return {
    ...format, one: 1, B, V, D, longer: max(T, rows), band, nodes, kept,
    vectors: B * (T + rows),
    banded: B * T * band,
    cells: cells(min(T + 1, rows)),
    band_cells: cells(min((band * T) / (T + U) + 1, T + 1)),
    sweepers: min(B, threads),
    tile: min(nodes, tile),
    back_tile: min(kept, tile),
    copied: format.onednn && kept >= tile ? tile : 0,
    padded: Number(((V * format.number) % 16) + ((D * format.number) % 16) > 0),
  };
}

function formatBytes(bytes) {
  const power = clamp(Math.floor(Math.log10(Number(bytes.toPrecision(3))) / 3), 0, 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function render({ model, el }) {
  const [formats, moments, parts, threads] = ["formats", "moments", "parts", "threads"].map((name) => model.get(name));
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
    const values = factors(sizes, formats[format], threads);
    const bytes = ([, count, product]) => product.split(" ").reduce((x, name) => x * values[name], count);
    const held = (moment) => parts.map((part) => total(moment.filter((term) => term[0] === part).map(bytes)));
    const methods = Object.entries(moments[formats[format].device]).map(([method, list]) => [
      method, list.map(held).reduce((a, b) => (total(b) > total(a) ? b : a)),
    ]);
    const largest = Math.max(...methods.map(([, split]) => total(split)));
    setChildren(bars, methods.map(([method, split]) => [
      html("b", {}, method),
      html("div", { class: "rnnt-track" }, split.map((x, i) => swatch(i, { style: `width:${(100 * x) / largest}%` }))),
      html("b", { "data-method": method, "data-bytes": total(split) }, formatBytes(total(split))),
      html("div", { class: "rnnt-split" }, split.map((x, i) => x > total(split) / 200 && html("span", {}, swatch(i), `${parts[i]} ${formatBytes(x)}`))),
    ]));
    numbers.show(format);
    const ranked = methods.map(([method, split]) => [method, total(split)]).sort((a, b) => a[1] - b[1]);
    const close = ranked.filter(([, x], i) => [ranked[i - 1], ranked[i + 1]].some((y) => y && Math.max(x / y[1], y[1] / x) < CLOSE));
    note.textContent = [
      "Estimates of what the joiner and the loss hold at the peak of a training step.",
      format.endsWith("GPU") ? "Those for a GPU have not been checked on one." : "",
      values.band > sizes.W ? `No path fits in ${sizes.W} rows, so pruning takes ${values.band}.` : "",
      close.length ? `Too close to rank: ${close.map(([method]) => method).join(", ")}.` : "",
    ].join(" ");
  }

  const sliders = html("div", { class: "rnnt-sizes" }, Object.entries(model.get("sliders")).map(slider));
  mount(el, "rnnt-calculator").append(sliders, numbers.element, bars, note);
  paint();
}
