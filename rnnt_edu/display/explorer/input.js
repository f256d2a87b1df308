// What keys and clicks mean, as changes of the explorer's state.

function drawingKeys(lattice, { drawn }) {
  const options = lattice.outgoing(lattice.tip(drawn));
  const take = (arc) => ({ drawn: arc === undefined ? drawn : [...drawn, arc] });
  const undo = { drawn: drawn.slice(0, -1) };
  return {
    ...Object.fromEntries(range(9).map((i) => [i + 1, take(options[i])])),
    ArrowRight: take(options.find((arc) => lattice.kind(arc).du === 0)),
    ArrowUp: take(options.find((arc) => lattice.kind(arc).du > 0)),
    ArrowLeft: undo, ArrowDown: undo, Backspace: undo, Escape: { drawn: [] },
  };
}

function movingKeys(lattice, focus) {
  const [frames, rows] = lattice.block;
  const beside = ([right, up]) =>
    (focus === null ? 0 : lattice.at(lattice.t(focus) + right * frames, lattice.u(focus) + up * rows) ?? focus);
  const moves = Object.entries(ARROWS).map(([key, by]) => [key, { node: beside(by) }]);
  return { ...Object.fromEntries(moves), Escape: { node: null } };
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
