// The lattice explorer: it holds the state, and redraws whenever update() changes it.

class Explorer {
  constructor(model, el) {
    this.model = model;
    this.root = mount(el, "rnnt-explorer", () => this.keys());
    this.state = { node: null, drawn: [], ...model.get("start") };
    this.buildControls();
    this.buildStage();
    this.load();
    this.unwatch = watchWidth(this.stage, (width) => {
      this.width = width;
      this.rebuild();
    });
    model.on("change:content", () => this.load());
    model.on("change:group", () => this.select());
    model.on("change:index", () => this.select());
    model.on("change:view", () => this.changeView());
  }

  buildControls() {
    const update = (name) => (value) => this.update({ [name]: value });
    [this.tabBar, this.groupBar] = [html("div"), html("div", { class: "rnnt-groups" })];
    this.sequence = stepper("lattice", (index) => this.share("index", index));
    this.steps = stepper("step", (step) => {
      this.update({ step, node: null });
      if (this.focus !== null) reveal(this.stage, this.layout.centre(this.focus)[0]);
    });
    this.spaces = choice("Numbers", { probability: "probability", log: "log" }, update("space"));
    this.orders = choice("Step by", { node: "nodes", wavefront: "wavefronts" }, (by) => this.reorder(by));
    this.bar = html("div", { class: "rnnt-bar" }, [this.steps, this.orders, this.spaces].map((c) => c.element));
    this.root.append(this.tabBar, this.groupBar, this.sequence.element, this.bar);
  }

  buildStage() {
    this.stage = html("div", {
      class: "rnnt-stage", tabindex: 0, role: "application", "aria-label": "Lattice",
      onpointermove: (event) => this.onPoint(event),
      onpointerleave: (event) => event.pointerType === "mouse" && this.update({ node: null }),
      onclick: (event) => this.onClick(event),
    });
    this.panel = html("div", { class: "rnnt-panel", "aria-live": "polite" });
    this.hint = html("div", { class: "rnnt-hint" });
    this.pooling = html("p", { class: "rnnt-note rnnt-pooling" });
    this.playhead = html("div", { class: "rnnt-playhead", hidden: "" });
    this.root.append(this.pooling, html("div", { class: "rnnt-body" }, this.stage, this.panel), this.hint);
  }

  /** The view, the group and the slider's position live in the model, so Python can read and set them. */
  share(name, value) {
    this.model.set(name, value);
    this.model.save_changes();
  }

  load() {
    const { groups, views, sound } = this.model.get("content");
    this.player?.stop();
    this.player?.element.remove();
    this.player = sound && soundPlayer(sound, (share) => this.showPlayhead(share));
    if (this.player) this.bar.prepend(this.player.element);
    this.lattices = new Map();
    const captions = Object.fromEntries(groups.map(({ caption }, i) => [i, caption]));
    this.groups = choice("Group", captions, (i) => this.share("group", captions[i]));
    setChildren(this.groupBar, groups.length > 1 && this.groups.element);
    this.tabs = choice("View", viewTitles(views), (view) => this.share("view", view), "rnnt-tabs");
    setChildren(this.tabBar, views.length > 1 && this.tabs.element);
    this.select();
  }

  select() {
    const { groups } = this.model.get("content");
    const group = Math.max(groups.findIndex(({ caption }) => caption === this.model.get("group")), 0);
    const { scenes, labels } = groups[group];
    const index = Math.min(this.model.get("index"), scenes.length - 1);
    if (!this.lattices.has(scenes[index])) this.lattices.set(scenes[index], latticeFor(scenes[index]));
    const [old, lattice] = [this.lattice, this.lattices.get(scenes[index])];
    // The reader's place is kept for as long as it means the same thing.
    if (old && (lattice.pooled || old.rows !== lattice.rows || old.K !== lattice.K || String(old.arcs) !== String(lattice.arcs))) {
      Object.assign(this.state, { node: null, drawn: [], step: null });
    }
    this.lattice = lattice;
    this.root.classList.toggle("rnnt-pooled", lattice.pooled);
    this.pooling.textContent = lattice.pooled ? poolingNote(lattice) : "";
    this.sequence.element.hidden = scenes.length === 1;
    this.sequence.show(index, scenes.length - 1, labels[index]);
    // With room for its longest caption, the slider does not change length under the pointer.
    this.sequence.element.style.setProperty("--caption", `min(100%, ${widestText(labels)}px)`);
    this.groups.show(String(group));
    this.stage.style.flexBasis = `${layOut(lattice, Infinity).width + 1}px`;
    this.rebuild();
  }

  rebuild() {
    if (!this.width) return;
    const { strip } = this.model.get("content");
    this.layout = layOut(this.lattice, this.width);
    this.painter = (this.layout.graph ? graphPainter : heatmapPainter)(this.lattice, this.layout);
    this.strip = strip && stripPainter(strip, this.lattice, this.layout);
    setChildren(this.stage, this.strip && this.strip.element, this.painter.element, this.player ? this.playhead : null);
    this.paint();
  }

  changeView() {
    this.steps.stop();
    this.update({ step: null, node: null });
  }

  reorder(by) {
    this.steps.stop();
    const progress = this.state.step / Math.max(this.lattice.lastStep(this.state.by), 1);
    this.update({ by, step: Math.round(progress * this.lattice.lastStep(by)) });
  }

  update(change) {
    Object.assign(this.state, change);
    if (this.painter) this.paint();
  }

  paint() {
    const { lattice, state } = this;
    const name = this.model.get("view");
    this.paintControls(name, controlsFor(name, lattice));
    const look = VIEWS[name].look(lattice, state, (change) => this.update(change));
    this.focus = look.focus;
    this.painter.paint({ ...look, shading: [name, state.step, state.by, lattice.tip(state.drawn)].join() });
    this.strip?.paint(look.focus === null ? null : lattice.t(look.focus));
    setChildren(this.panel, look.panel, lattice.pooled && look.focus !== null && textAround(lattice, look.focus));
  }

  paintControls(name, { steps, spaces, orders, hint }) {
    const { lattice, state } = this;
    if (steps) {
      const last = Math.max(steps.last(lattice, state), 0);
      state.step = Math.min(state.step ?? steps.first(lattice), last);
      this.steps.show(state.step, last, steps.caption(state.step, last, lattice));
    }
    this.steps.element.hidden = !steps;
    this.spaces.element.hidden = !spaces;
    this.orders.element.hidden = !orders;
    this.tabs.show(name);
    this.spaces.show(state.space);
    this.orders.show(state.by);
    this.hint.textContent = hint + (this.player ? " Click, or press Enter, to hear that moment. A plays it all." : "");
  }

  showPlayhead(share) {
    this.playhead.hidden = share === null;
    if (share !== null) this.playhead.style.left = `${this.layout.x(share * this.lattice.frames - 0.5)}px`;
  }

  /** Plays the moment at a node, or else at `frame`. */
  listen(node, frame) {
    const { lattice } = this;
    const t = node === null ? frame : lattice.t(node);
    if (t >= 0 && t <= lattice.frames) this.player?.playFrame(t, lattice.frames, lattice.block[0]);
  }

  onPoint(event) {
    const box = this.painter.element.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    if (this.model.get("view") === "through") {
      const step = this.lattice.arcs.indexOf(this.painter.arcAt(x, y));
      if (step >= 0 && step !== this.state.step) this.update({ step });
      return;
    }
    const node = y < 0 ? busiestNode(this.lattice, this.layout.frameAt(x)) : this.layout.nodeAt(x, y);
    if (node !== this.state.node) this.update({ node });
  }

  onClick(event) {
    this.onPoint(event); // A touch screen sends no move before its click.
    if (this.model.get("view") === "draw") this.update(drawingClick(this.lattice, this.state, this.state.node));
    this.listen(this.state.node, this.layout.frameAt(event.clientX - this.painter.element.getBoundingClientRect().left));
  }

  keys() {
    const { lattice, state } = this;
    const name = this.model.get("view");
    const changes = name === "draw" ? drawingKeys(lattice, state) : movingKeys(lattice, this.focus);
    const place = () => (name === "draw" ? lattice.tip(state.drawn) : this.focus);
    const action = (change) => () => {
      this.update(change);
      if (place() !== null) reveal(this.stage, this.layout.centre(place())[0]);
    };
    const moves = Object.entries(changes).map(([key, change]) => [key, action(change)]);
    const sound = this.player && { Enter: () => this.listen(place(), 0), a: this.player.toggle };
    return { ...Object.fromEntries(moves), ...(controlsFor(name, lattice).steps ? this.steps : this.sequence).keys, ...sound };
  }

  close() {
    this.steps.stop();
    this.sequence.stop();
    this.player?.stop();
    this.unwatch();
  }
}

function render({ model, el }) {
  const explorer = new Explorer(model, el);
  return () => explorer.close();
}
