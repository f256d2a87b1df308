// A view turns (lattice, state) into a "look": what either painter should show, and the panel.
//   heat(node), text(node), waiting(node), current(node)   how to draw each node
//   arc(arc) -> { weight, dim, token, label }, lit          how to draw each arc
//   mapHeat(node), trail, faint                             their stand-ins on a heat map

const briefly = (state, logP) => (state.space === "log" ? formatLog(logP, 2) : formatExp(logP, 3, -3));

function weightLabel(lattice, state, arc) {
  const weight = lattice.weights[arc];
  return state.space === "log" ? formatLog(weight, 2) : Math.exp(weight).toFixed(2);
}

/** Only a short token fits on an arc. A longer one is read from its row. */
function arcToken(lattice, arc) {
  const { text } = lattice.token(arc);
  return [...text].length <= 2 ? text : "";
}

const noPath = () => [heading("No path"), note("No path reaches the end of this lattice, so nothing flows and the loss is ∞.")];

function arcsLook(lattice, state) {
  const node = state.node ?? 0;
  const labels = (from) => lattice.outgoing(from).filter((arc) => lattice.token(arc).writes);
  return {
    mapHeat: (n) => Math.max(0, ...labels(n).map((arc) => Math.exp(lattice.weights[arc]))),
    arc: (arc) => ({
      weight: 0.6 * Math.exp(lattice.weights[arc]),
      token: arcToken(lattice, arc),
      label: weightLabel(lattice, state, arc),
    }),
    focus: node,
    lit: lattice.outgoing(node),
    panel: arcsPanel(lattice, state, node),
  };
}

const forwardPass = (lattice) => ({
  symbol: "α", values: lattice.alpha, lowest: lattice.lowest.alpha, reversed: false,
  arcs: (node) => lattice.incoming(node), neighbour: (arc) => lattice.source(arc),
  owner: (arc) => lattice.target(arc), isLast: (node) => lattice.isEnd(node),
  base: "Every path starts here, with nothing to multiply yet.", cutOff: "No arc leads here.",
});

const backwardPass = (lattice) => ({
  symbol: "β", values: lattice.beta, lowest: lattice.lowest.beta, reversed: true,
  arcs: (node) => lattice.outgoing(node), neighbour: (arc) => lattice.target(arc),
  owner: (arc) => lattice.source(arc), isLast: (node) => node === 0,
  base: "Paths end here, with nothing left to multiply.", cutOff: "No arc leaves here.",
});

/** Which nodes a pass has still to reach, and which it is at. A pooled lattice shows it finished. */
function progress(lattice, state, pass) {
  if (lattice.pooled) return { waiting: () => false, current: pass.isLast };
  const [rank, last] = [lattice.rank[state.by], lattice.lastStep(state.by)];
  const turn = (node) => (pass.reversed ? last - rank[node] : rank[node]);
  return { waiting: (node) => turn(node) > state.step, current: (node) => turn(node) === state.step };
}

function passLook(lattice, state, pass) {
  const { waiting, current } = progress(lattice, state, pass);
  const node = state.node ?? lattice.nodes.find(current);
  const unsolved = [heading(`${pass.symbol}${lattice.name(node)} = ?`), note("Not computed yet. Step on to reach it.")];
  return {
    heat: (n) => clamp(1 - (0.92 * pass.values[n]) / pass.lowest, 0, 1),
    text: (n) => briefly(state, pass.values[n]),
    waiting,
    current,
    arc: (arc) => ({ dim: waiting(pass.owner(arc)), label: weightLabel(lattice, state, arc) }),
    focus: node,
    lit: pass.arcs(node),
    panel: waiting(node) ? unsolved : sumPanel(lattice, state, pass, node),
  };
}

function occupancyLook(lattice, state) {
  const node = state.node;
  const flow = lattice.arcOccupancy;
  if (lattice.logLikelihood === -Infinity) return { focus: node, panel: noPath() };
  return {
    heat: (n) => lattice.nodeOccupancy[n],
    mapHeat: (n) => Math.sqrt(lattice.nodeOccupancy[n]),
    text: (n) => lattice.nodeOccupancy[n].toFixed(2),
    arc: (arc) => ({ weight: flow[arc], dim: flow[arc] < 0.005, label: flow[arc].toFixed(2) }),
    focus: node,
    lit: node === null ? [] : [...lattice.incoming(node), ...lattice.outgoing(node)],
    panel: node !== null ? flowPanel(lattice, node) : [
      heading(`${plural(lattice.pathCount, "path")}, loss ${formatLog(-lattice.logLikelihood)}`),
      note("One unit of probability flows from the start to the end. Point at a node to see what enters and leaves it."),
    ],
  };
}

function trailLook(lattice, arcs, others) {
  const [on, near] = [new Set(arcs), new Set(others)];
  const visited = new Set([0, ...arcs.map((arc) => lattice.target(arc))]);
  return {
    heat: (node) => (visited.has(node) ? 0.35 : 0),
    mapHeat: () => 0,
    arc: (arc) => ({ weight: on.has(arc) ? 0.5 : 0.12, dim: !near.has(arc), token: arcToken(lattice, arc) }),
    lit: arcs,
    trail: arcs,
  };
}

function pathsLook(lattice, state) {
  const path = lattice.paths[state.step];
  if (!path) return { focus: null, panel: noPath() };
  return {
    ...trailLook(lattice, path.arcs, lattice.paths.flatMap((other) => other.arcs)),
    faint: lattice.paths.map((other) => other.arcs),
    focus: state.node,
    panel: [
      heading(state.step ? "A path drawn at random, by probability" : "The most probable path"),
      pathPanel(lattice, state, path.arcs, path.logP),
    ],
  };
}

function drawLook(lattice, state, update) {
  const [arcs, tip] = [state.drawn, lattice.tip(state.drawn)];
  const options = lattice.outgoing(tip);
  const title = lattice.isEnd(tip) ? "A complete path" : options.length ? `At ${lattice.name(tip)}` : "A dead end";
  const logP = arcs.reduce((sum, arc) => sum + lattice.weights[arc], 0);
  const moves = options.map((arc) => {
    const { dt, du } = lattice.kind(arc);
    const text = [chip(lattice, arc), lattice.K > 2 ? ` +${dt}, +${du}` : du ? (dt ? " ↗" : " ↑") : " →"];
    return button(text, `Go to ${lattice.name(lattice.target(arc))}`, () => update({ drawn: [...arcs, arc] }));
  });
  return {
    ...trailLook(lattice, arcs, options),
    current: (node) => node === tip,
    focus: state.node,
    panel: [
      heading(title),
      html("div", { class: "rnnt-moves" }, moves,
        arcs.length > 0 && button("Undo", "Undo", () => update({ drawn: arcs.slice(0, -1) })),
        arcs.length > 0 && button("Clear", "Clear", () => update({ drawn: [] }))),
      pathPanel(lattice, state, arcs, logP),
    ],
  };
}

function throughLook(lattice, state) {
  const chosen = lattice.arcs[state.step];
  if (chosen === undefined) return { focus: null, panel: heading("This lattice has no arcs") };
  const flow = lattice.through[chosen] ? unpack(lattice.through[chosen].flow) : [];
  const [from, to] = [lattice.source(chosen), lattice.target(chosen)];
  return {
    heat: (node) => (node === from || node === to ? 0.6 : 0),
    mapHeat: (node) => Math.max(0, ...lattice.outgoing(node).map((arc) => flow[arc] ?? 0)),
    text: (node) => (node === from ? "α" : node === to ? "β" : ""),
    arc: (arc) => ({
      weight: flow[arc] ?? 0, dim: !flow[arc], label: arc === chosen ? weightLabel(lattice, state, arc) : flow[arc]?.toFixed(2),
    }),
    focus: null,
    lit: [chosen],
    trail: [chosen],
    panel: throughPanel(lattice, state, chosen),
  };
}

function sweepLook(lattice, state) {
  const rank = lattice.rank.wavefront;
  const front = lattice.nodes.filter((node) => rank[node] === state.step);
  const inputs = front.flatMap((node) => lattice.incoming(node));
  const read = new Set(inputs.map((arc) => lattice.source(arc)));
  const readWaves = [...new Set([...read].map((node) => lattice.wave(node)))].sort((a, b) => a - b);
  return {
    heat: (node) => (read.has(node) ? 0.85 : 0.25),
    text: (node) => String(lattice.wave(node)),
    waiting: (node) => rank[node] > state.step,
    current: (node) => rank[node] === state.step,
    arc: (arc) => ({ dim: rank[lattice.target(arc)] > state.step }),
    focus: state.node,
    lit: state.node === null ? inputs : lattice.incoming(state.node),
    panel: [
      heading(`Wavefront ${lattice.waves[state.step]}: ${plural(front.length, "node")} at once`),
      note(read.size ? `It reads only from wavefront ${readWaves.join(", ")}, so its nodes can be computed in any order.`
        : "It reads no other node."),
      table([["steps, node by node", lattice.nodes.length], ["steps, by wavefronts", lattice.waves.length]], false),
    ],
  };
}

const passSteps = {
  last: (lattice, state) => lattice.lastStep(state.by),
  caption: (step, last) => `step ${step + 1} of ${last + 1}`,
  first: () => Infinity,
};
const STEP_KEYS = "Arrow keys move, N and P step, space plays.";

const VIEWS = {
  arcs: { title: "Arcs", look: arcsLook, spaces: true, hint: "Point at a node, or move with the arrow keys." },
  draw: {
    title: "Draw a path", look: drawLook, spaces: true,
    hint: "Click the next node. Or use the keys: → and ↑ move, digits pick an arc, ← undoes.",
  },
  alpha: {
    title: "Forward α", look: (l, s) => passLook(l, s, forwardPass(l)), spaces: true, orders: true,
    steps: passSteps, hint: `Point at a node to see its sum. ${STEP_KEYS}`,
  },
  beta: {
    title: "Backward β", look: (l, s) => passLook(l, s, backwardPass(l)), spaces: true, orders: true,
    steps: passSteps, hint: `Point at a node to see its sum. ${STEP_KEYS}`,
  },
  through: {
    title: "Through an arc", look: throughLook, spaces: true, hint: "Point at an arc, or step with N and P. It shows its probability, and the others their shares of its paths.",
    steps: {
      last: (lattice) => lattice.arcs.length - 1,
      caption: (step, last) => `arc ${step + 1} of ${last + 1}`,
      first: (lattice) => Math.floor(lattice.arcs.length / 2),
    },
  },
  occupancy: {
    title: "Occupancy", look: occupancyLook,
    hint: "Stronger colour and thicker arcs carry more probability. Arrow keys move.",
  },
  paths: {
    title: "Best and sampled paths", look: pathsLook, spaces: true, hint: "N and P step through the paths.",
    steps: {
      last: (lattice) => lattice.paths.length - 1,
      caption: (step, last) => (step ? `sample ${step} of ${last}` : "best path"),
      first: () => 0,
    },
  },
  sweep: {
    title: "Wavefronts", look: sweepLook, hint: STEP_KEYS,
    steps: {
      last: (lattice) => lattice.lastStep("wavefront"),
      caption: (step, last, lattice) => `wavefront ${lattice.waves[step]}`,
      first: (lattice) => Math.floor(lattice.waves.length / 2),
    },
  },
};

/** A view's controls and hint. Nodes that are pooled cannot be stepped through. */
function controlsFor(name, lattice) {
  const view = VIEWS[name];
  if (!(lattice.pooled && view.steps === passSteps)) return view;
  return { spaces: true, hint: "Point at a cell to see its node's sum. Arrow keys move." };
}

const viewTitles = (names) => Object.fromEntries(names.map((name) => [name, VIEWS[name].title]));
