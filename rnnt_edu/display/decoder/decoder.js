// Greedy search, replayed from its trace: the path so far, and the choice at the current node.

const WALK = { left: 34, strip: 56, row: 26, foot: 34, bars: 70 };

function stripAddress(strip) {
  const [height, width] = strip.shape;
  const canvas = html("canvas", { width, height });
  const pixels = new Uint8ClampedArray(unpack(strip).buffer);
  canvas.getContext("2d").putImageData(new ImageData(pixels, width, height), 0, 0);
  return canvas.toDataURL();
}

function drawWalk({ tokens, kinds, traces }, taken, image, width) {
  const frames = traces[0].at(-1).t + traces[0].at(-1).duration;
  const skips = traces.flat().some(({ duration }) => duration > 1);
  const top = Math.max(1, ...traces.map((trace) => trace.at(-1).u));
  const [dx, dy] = [(width - WALK.left) / (frames + 1), Math.min(WALK.row, 360 / top)];
  const x = (t) => WALK.left + (t + 0.5) * dx;
  const y = (u) => WALK.strip + 14 + (top - u) * dy;
  const now = taken.at(-1);
  const arcs = taken.map(({ t, u, token, duration, capped }) => {
    const line = (d, kind) => svg("path", { d: `M${x(t)},${y(u)}${d}`, class: `rnnt-walked ${kind}` });
    if (kinds[token] === "blank") return line(`h${duration * dx}`, capped ? "rnnt-blank rnnt-forced" : "rnnt-blank");
    const letter = svg("text", { x: x(t + duration / 2) - 9, y: y(u + 0.5) - (duration ? 10 : 0), class: "rnnt-label" }, tokens[token]);
    return [line(`l${duration * dx},${-dy}`, "rnnt-label"), letter];
  });
  const every = (last, gap) => range(last + 1).filter((i) => i % gap === 0);
  const note = (x, y, text) => svg("text", { x, y, class: "rnnt-caption" }, text);
  const gap = 5 * Math.ceil(8 / dx);
  return svg(
    "svg", { width, height: y(0) + WALK.foot },
    svg("image", { href: image, x: WALK.left, width: frames * dx, height: WALK.strip, preserveAspectRatio: "none" }),
    every(frames, gap).map((t) => note(x(t), y(0) + 14, t)),
    every(top, 5).map((u) => note(u < 10 ? 14 : 18, y(u), `u=${u}`)),
    note(width / 2, y(0) + 28, "frame t"),
    svg("rect", { class: "rnnt-heard", x: x(now.t - 0.5), width: dx, height: y(0) + 6 }),
    arcs,
    skips && taken.map(({ t, u }) => svg("circle", { class: "rnnt-visited", cx: x(t), cy: y(u), r: 2.5 })),
    svg("circle", { class: "rnnt-here", cx: x(now.t), cy: y(now.u), r: 4.5 }),
  );
}

function drawChoice({ tokens, kinds }, { probs, token, column }, width) {
  const [dx, base] = [(width - WALK.left) / tokens.length, WALK.bars + 16];
  const bars = probs.map((p, v) => {
    const [x, height] = [WALK.left + (v + 0.5) * dx, Math.max(p * WALK.bars, 1)];
    const kind = `rnnt-${kinds[v]} ${v === token || v === column ? "rnnt-taken" : ""}`;
    return svg(
      "g", { class: kind },
      svg("rect", { class: "rnnt-share", x: x - 0.35 * dx, y: base - height, width: 0.7 * dx, height }),
      p >= 0.005 && svg("text", { x, y: base - height - 8 }, p.toFixed(2)),
      svg("text", { x, y: base + 11 }, tokens[v]),
    );
  });
  return svg("svg", { width, height: base + 22 }, bars);
}

function explainStep({ tokens, kinds }, { t, u, probs, token, duration, column, capped }) {
  const likeliest = (wanted) => {
    const columns = range(probs.length).filter((v) => wanted(kinds[v]));
    return columns.reduce((a, b) => (probs[b] > probs[a] ? b : a));
  };
  const name = (...columns) => columns.filter((v) => v !== null).map((v) => tokens[v]).join(" ");
  const best = name(likeliest((kind) => kind !== "duration"), column === null ? null : likeliest((kind) => kind === "duration"));
  const opening = `At (${t}, ${u}) the likeliest ${column === null ? "class" : "pair"} is ${best}`;
  if (capped) return `${opening}, but the cap forces a blank.`;
  const move = ["stay on this frame", "move to the next frame"][duration] ?? `move on ${duration} frames`;
  const action = kinds[token] === "blank" ? move : `write it and ${move}`;
  if (best === name(token, column)) return `${opening}: ${action}.`;
  return `${opening}, but there is no such arc. Take ${name(token, column)}: ${action}.`;
}

function render({ model, el }) {
  const content = model.get("content");
  const image = stripAddress(content.strip);
  const state = { search: 0, step: content.step, width: 640 };
  const update = (change) => (Object.assign(state, change), paint());
  const steps = stepper("step", (step) => update({ step }));
  const searches = choice("search", { ...content.captions }, (search) => update({ search: Number(search) }));
  const stage = html("div", { class: "rnnt-stage", tabindex: 0, "aria-label": "Greedy search", onkeydown });
  const [reason, written] = [html("div", { class: "rnnt-reason", "aria-live": "polite" }), html("div", { class: "rnnt-written" })];

  function onkeydown(event) {
    const move = { ArrowRight: 1, n: 1, ArrowLeft: -1, p: -1 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || (!move && event.key !== " ")) return;
    event.preventDefault();
    if (move) steps.move(move);
    else steps.toggle();
  }
  function paint() {
    const trace = content.traces[state.search];
    state.step = Math.min(state.step, trace.length - 1);
    const taken = trace.slice(0, state.step + 1);
    const labels = taken.filter(({ token }) => content.kinds[token] === "label").map(({ token }) => content.tokens[token]);
    steps.show(state.step, trace.length - 1, `step ${state.step + 1} of ${trace.length}`);
    searches.show(String(state.search));
    setChildren(stage, drawWalk(content, taken, image, state.width), drawChoice(content, taken.at(-1), state.width));
    reason.textContent = explainStep(content, taken.at(-1));
    setChildren(written, "Written: ", html("b", { class: "rnnt-label" }, labels.join("")));
  }

  mount(el, "rnnt-decoder").append(
    html("div", { class: "rnnt-bar" }, steps.element, content.captions.length > 1 && searches.element),
    stage, reason, written,
    html("div", { class: "rnnt-hint" }, "Click the picture, then ← and → step, and space plays. A dotted arc is a forced blank."),
  );
  paint();
  const stopWatching = watchWidth(stage, (width) => update({ width }));
  return () => (steps.stop(), stopWatching());
}
