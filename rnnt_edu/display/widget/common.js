// Helpers that every widget's script can use. Python joins the scripts, so there are no imports.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  // append() turns a string into a text node, so a token such as "<s>" is never read as markup.
  node.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return node;
}

/** An HTML element: html("button", { class: "x", onclick }, "text", child). */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** An SVG element, built in the same way. */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function setChildren(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

const range = (n) => Array.from({ length: n }, (_, i) => i);
const clamp = (x, low, high) => Math.max(low, Math.min(high, x));
const plural = (n, noun) => `${n} ${noun}${String(n) === "1" ? "" : "s"}`;

/** The flat typed array for what widget.pack() sent. */
function unpack({ dtype, data }) {
  const types = { float64: Float64Array, float32: Float32Array, int32: Int32Array, uint8: Uint8Array };
  // The copy aligns the bytes, which a message's buffer does not promise.
  return new types[dtype](data.buffer.slice(data.byteOffset, data.byteOffset + data.byteLength));
}

function formatLog(x, decimals = 3) {
  if (Number.isNaN(x)) return "NaN";
  if (!Number.isFinite(x)) return x < 0 ? "−∞" : "∞";
  return x.toFixed(decimals).replace("-", "−");
}

/** exp(logP) as text. It works from the logarithm, so 1e-900 does not print as 0. */
function formatExp(logP, digits = 5, smallest = -5) {
  if (logP === -Infinity) return "0";
  if (!Number.isFinite(logP)) return formatLog(logP);
  const power = logP / Math.LN10;
  if (power >= smallest && power < 4) return String(Number(Math.exp(logP).toPrecision(digits)));
  const [mantissa, carry] = (10 ** (power - Math.floor(power))).toExponential(digits > 3 ? 2 : 1).split("e");
  return `${mantissa}e${Math.floor(power) + Number(carry)}`.replace("-", "−");
}

function formatShare(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${Number((100 * share).toFixed(1))}%`;
}

/** Calls back when the element's width changes. Returns a function that stops watching. */
function watchWidth(element, callback) {
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (element.clientWidth === width || element.clientWidth === 0) return;
    width = element.clientWidth;
    // Redrawing changes the height, which an observer may not do from inside its own callback.
    requestAnimationFrame(() => callback(width));
  });
  observer.observe(element);
  return () => observer.disconnect();
}

/** Adds the frame that carries the theme's colours, and returns it. */
function mount(el, className) {
  // Without this attribute JupyterLab takes arrow keys and letters as notebook commands.
  const root = html("div", { class: `rnnt ${className}`, "data-lm-suppress-shortcuts": "true" });
  el.append(root);
  return root;
}
