// What keys and clicks mean. Each function returns a change of state, or null for none.

const ARROWS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function drawingKey(lattice, { drawn }, key) {
  if (["ArrowLeft", "ArrowDown", "Backspace"].includes(key)) return { drawn: drawn.slice(0, -1) };
  if (key === "Escape") return { drawn: [] };
  const options = lattice.outgoing(lattice.tip(drawn));
  const wanted = {
    ArrowRight: (arc) => lattice.kind(arc).du === 0,
    ArrowUp: (arc) => lattice.kind(arc).du > 0,
  }[key] ?? (/^[1-9]$/.test(key) && ((_, i) => i === key - 1));
  if (!wanted) return null;
  const arc = options.find(wanted);
  return { drawn: arc === undefined ? drawn : [...drawn, arc] };
}

function movingKey(lattice, focus, key) {
  if (key === "Escape") return { node: null };
  if (!ARROWS[key]) return null;
  if (focus === null) return { node: 0 };
  const [dt, du] = ARROWS[key];
  return { node: lattice.at(lattice.t(focus) + dt, lattice.u(focus) + du) ?? focus };
}

/** A click on the drawn path goes back to that node; one arc beyond its tip extends it. */
function drawingClick(lattice, { drawn }, node) {
  const back = drawn.findIndex((arc) => lattice.source(arc) === node);
  if (back >= 0) return { drawn: drawn.slice(0, back) };
  const arc = lattice.outgoing(lattice.tip(drawn)).find((option) => lattice.target(option) === node);
  return arc === undefined ? null : { drawn: [...drawn, arc] };
}

/** Pointing at a frame of the spectrogram picks that frame's most occupied node. */
function busiestNode(lattice, t) {
  const column = range(lattice.rows).map((u) => lattice.at(t, u)).filter((node) => node !== null);
  return column.sort((a, b) => lattice.nodeOccupancy[b] - lattice.nodeOccupancy[a])[0] ?? null;
}
