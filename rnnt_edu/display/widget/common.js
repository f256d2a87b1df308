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
  // On Back, a browser would put a slider where it was, and not tell the widget.
  const defaults = tag === "input" ? { autocomplete: "off" } : {};
  return fill(document.createElement(tag), { ...defaults, ...attributes }, children);
}

/** An SVG element, built in the same way. */
function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function setChildren(node, ...children) {
  // If the focus went with the old children, the next key would go to the notebook.
  if (node.contains(document.activeElement)) node.closest("[tabindex]").focus({ preventScroll: true });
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

/** Calls back now, and when the element's width changes. Returns a function that stops watching. */
function watchWidth(element, callback) {
  let width = element.clientWidth;
  callback(width || 640);
  const observer = new ResizeObserver(() => {
    if (element.clientWidth === width || element.clientWidth === 0) return;
    width = element.clientWidth;
    // Redrawing changes the height, which an observer may not do from inside its own callback.
    requestAnimationFrame(() => callback(width));
  });
  observer.observe(element);
  return () => observer.disconnect();
}

/** Scrolls a drawing that is wider than its stage, so that `x` is in sight. */
function reveal(stage, x) {
  stage.scrollLeft = clamp(stage.scrollLeft, x + 40 - stage.clientWidth, x - 80);
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** For mount(): each arrow key, as a call of `move(right, up)`. */
const arrowKeys = (move) => Object.fromEntries(Object.entries(ARROWS).map(([key, by]) => [key, () => move(...by)]));

/** Saving and running are the only commands that a notebook takes from inside a widget. */
function isForNotebook({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  const command = ctrlKey || metaKey;
  return key === "Enter" ? command || shiftKey || altKey : command && key.toLowerCase() === "s";
}

/** Whether the focused control has a use of its own for the key. */
function isForControl({ key, target }) {
  return target.matches("input") ? key in ARROWS : target.matches("button") && (key === " " || key === "Enter");
}

/**
 * Adds the frame that carries the theme's colours and takes the keys, and returns it.
 * `keys()` gives { key: action }, with letters in lower case. They work wherever the focus is.
 */
function mount(el, className, keys = () => ({})) {
  function onkeydown(event) {
    if (isForNotebook(event)) return;
    event.stopPropagation(); // JupyterLab would take X as "cut this cell"
    if (event.ctrlKey || event.metaKey || event.altKey || isForControl(event)) return;
    const action = keys()[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
  // With a tabindex, a click anywhere in the frame keeps the focus from the cell.
  const root = html("div", { class: `rnnt ${className}`, tabindex: -1, onkeydown });
  // A clicked slider takes the focus, which browsers do not promise. A clicked button gives it
  // up, or space would press it again.
  const focusable = "input, select, textarea, [tabindex]";
  const onclick = ({ detail, target }) => detail > 0 && target.closest(focusable).focus({ preventScroll: true });
  root.addEventListener("click", onclick, { capture: true });
  el.append(root);
  return root;
}
