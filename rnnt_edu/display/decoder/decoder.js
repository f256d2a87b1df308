// Greedy search, replayed from its trace: the path so far, and the choice at the current node.

const WALK = { left: 40, strip: 56, row: 26, foot: 38, bars: 70, slot: 30, mostBars: 24 };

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
  const [dx, dy] = [(width - WALK.left - 10) / (frames + 1), clamp(360 / top, LINE, WALK.row)];
  const x = (t) => WALK.left + (t + 0.5) * dx;
  const y = (u) => WALK.strip + 14 + (top - u) * dy;
  const now = taken.at(-1);
  const arcs = taken.map(({ t, u, token, duration, capped }) => {
    const line = (d, kind) => svg("path", { d: `M${x(t)},${y(u)}${d}`, class: `rnnt-walked ${kind}` });
    if (kinds[token] === "blank") return line(`h${duration * dx}`, capped ? "rnnt-blank rnnt-forced" : "rnnt-blank");
    // A label goes to the left of its arc, unless the axis is there.
    const [text, half] = [shorten(tokens[token]), textWidth(shorten(tokens[token])) / 2];
    const left = x(t + duration / 4) - 5 - half;
    const letter = svg("text", { x: left - half > WALK.left - 4 ? left : x(t + duration) + 5 + half, y: y(u + 0.6), class: "rnnt-label" }, text);
    return [line(`l${duration * dx},${-dy}`, "rnnt-label"), letter];
  });
  const note = (x, y, text) => svg("text", { x, y, class: "rnnt-caption" }, text);
  return svg(
    "svg", { width, height: y(0) + WALK.foot },
    svg("image", { href: image, x: WALK.left, width: frames * dx, height: WALK.strip, preserveAspectRatio: "none" }),
    ticks(frames, dx, 40).map((t) => note(x(t), y(0) + 14, t)),
    ticks(top, dy, 60).map((u) => note(19, y(u), `u=${u}`)),
    note(width / 2, y(0) + 30, "frame t"),
    svg("rect", { class: "rnnt-heard", x: x(now.t - 0.5), width: dx, height: y(0) + 6 }),
    arcs,
    skips && taken.map(({ t, u }) => svg("circle", { class: "rnnt-visited", cx: x(t), cy: y(u), r: 2.5 })),
    svg("circle", { class: "rnnt-here", cx: x(now.t), cy: y(now.u), r: 4.5 }),
  );
}

/** A bar for each class, on as many lines as they need. Of many classes, only the likeliest. */
function drawChoice({ tokens, kinds }, { probs, token, column }, width) {
  const taken = (v) => v === token || v === column;
  const ranked = range(probs.length).sort((a, b) => taken(b) - taken(a) || probs[b] - probs[a]);
  const shown = ranked.slice(0, WALK.mostBars).sort((a, b) => a - b);
  const slot = Math.max(WALK.slot, widestText(shown.map((v) => shorten(tokens[v]))) + 6);
  const lines = Math.ceil(shown.length / Math.max(Math.floor(width / slot), 1));
  const across = Math.ceil(shown.length / lines);
  const [dx, tall] = [width / across, lines > 1 ? WALK.bars / 2 : WALK.bars];
  const bars = shown.map((v, i) => {
    const [p, base] = [probs[v], (tall + 38) * Math.floor(i / across) + tall + 16];
    const [x, height] = [((i % across) + 0.5) * dx, Math.max(p * tall, 1)];
    return svg(
      "g", { class: `rnnt-${kinds[v]} ${taken(v) ? "rnnt-taken" : ""}` },
      svg("rect", { class: "rnnt-share", x: x - 0.35 * dx, y: base - height, width: 0.7 * dx, height }),
      p >= 0.005 && svg("text", { x, y: base - height - 8, "font-size": 12 }, p.toFixed(2)),
      svg("text", { x, y: base + 11 }, shorten(tokens[v])),
    );
  });
  return [
    svg("svg", { width, height: (tall + 38) * lines }, bars),
    shown.length < probs.length && html("div", { class: "rnnt-hint" }, `The likeliest ${shown.length} of ${probs.length} classes.`),
  ];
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
  const state = { search: 0, step: content.step };
  const update = (change) => (Object.assign(state, change), paint());
  const steps = stepper("step", (step) => update({ step }));
  const searches = choice("search", { ...content.captions }, (search) => update({ search: Number(search) }));
  const stage = html("div", { class: "rnnt-stage", tabindex: 0, "aria-label": "Greedy search" });
  const [reason, written] = [html("div", { class: "rnnt-reason", "aria-live": "polite" }), html("div", { class: "rnnt-written" })];

  const keys = { ...steps.keys, ArrowRight: steps.keys.n, ArrowLeft: steps.keys.p };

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

  mount(el, "rnnt-decoder", () => keys).append(
    html("div", { class: "rnnt-bar" }, steps.element, content.captions.length > 1 && searches.element),
    stage, reason, written,
    html("div", { class: "rnnt-hint" }, "← and → step, and space plays. A dotted arc is a forced blank."),
  );
  const stopWatching = watchWidth(stage, (width) => update({ width }));
  return () => (steps.stop(), stopWatching());
}
