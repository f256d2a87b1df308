// The lattice explorer: it holds the state, and redraws whenever update() changes it.

class Explorer {
  constructor(model, el) {
    this.model = model;
    this.root = mount(el, "rnnt-explorer");
    this.state = { node: null, drawn: [], ...model.get("start") };
    this.width = 0;
    this.buildControls();
    this.buildStage();
    this.load();
  }

  buildControls() {
    const update = (name) => (value) => this.update({ [name]: value });
    this.tabBar = html("div");
    this.sequence = stepper("lattice", (index) => this.share("index", index));
    this.steps = stepper("step", (step) => this.update({ step, node: null }));
    this.spaces = choice("Numbers", { probability: "probability", log: "log" }, update("space"));
    this.orders = choice("Step by", { node: "nodes", wavefront: "wavefronts" }, (by) => this.reorder(by));
    const bar = html("div", { class: "rnnt-bar" }, [this.steps, this.orders, this.spaces].map((c) => c.element));
    this.root.append(this.tabBar, this.sequence.element, bar);
  }

  buildStage() {
    this.stage = html("div", {
      class: "rnnt-stage", tabindex: 0, role: "application", "aria-label": "Lattice",
      onkeydown: (event) => this.onKey(event),
      onpointermove: (event) => this.onPoint(event),
      onpointerleave: (event) => event.pointerType === "mouse" && this.update({ node: null }),
      onclick: (event) => this.onClick(event),
    });
    this.panel = html("div", { class: "rnnt-panel", "aria-live": "polite" });
    this.hint = html("div", { class: "rnnt-hint" });
    this.root.append(html("div", { class: "rnnt-body" }, this.stage, this.panel), this.hint);
    this.unwatch = watchWidth(this.stage, (width) => {
      this.width = width;
      this.rebuild();
    });
  }

  /** The view and the slider's position live in the model, so Python can read and set them. */
  share(name, value) {
    this.model.set(name, value);
    this.model.save_changes();
  }

  load() {
    const { scenes, views } = this.model.get("content");
    this.lattices = scenes.map(() => null);
    const titles = Object.fromEntries(views.map((name) => [name, VIEWS[name].title]));
    this.tabs = choice("View", titles, (view) => this.share("view", view), "rnnt-tabs");
    setChildren(this.tabBar, views.length > 1 && this.tabs.element);
    this.select();
  }

  select() {
    const { scenes, labels } = this.model.get("content");
    const index = Math.min(this.model.get("index"), scenes.length - 1);
    const [old, lattice] = [this.lattice, (this.lattices[index] ??= new Lattice(scenes[index]))];
    // The reader's place is kept for as long as it means the same thing.
    if (old && (old.rows !== lattice.rows || old.K !== lattice.K || String(old.arcs) !== String(lattice.arcs))) {
      Object.assign(this.state, { node: null, drawn: [], step: null });
    }
    this.lattice = lattice;
    this.sequence.element.hidden = scenes.length === 1;
    this.sequence.show(index, scenes.length - 1, labels[index]);
    this.stage.style.flexBasis = `${naturalWidth(lattice)}px`;
    this.rebuild();
  }

  rebuild() {
    if (!this.width) return;
    const { strip } = this.model.get("content");
    this.layout = layOut(this.lattice, this.width);
    this.painter = (this.layout.graph ? graphPainter : heatmapPainter)(this.lattice, this.layout);
    this.strip = strip && stripPainter(strip, this.lattice, this.layout);
    setChildren(this.stage, this.strip && this.strip.element, this.painter.element);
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
    this.paintControls(name, VIEWS[name]);
    const look = VIEWS[name].look(lattice, state, (change) => {
      this.stage.focus({ preventScroll: true }); // The button that had the focus is about to go.
      this.update(change);
    });
    this.focus = look.focus;
    this.painter.paint({ ...look, shading: [name, state.step, state.by, lattice.tip(state.drawn)].join() });
    this.strip?.paint(look.focus === null ? null : lattice.t(look.focus));
    setChildren(this.panel, look.panel);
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
    this.hint.textContent = hint;
  }

  onPoint(event) {
    const box = this.painter.element.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    if (this.model.get("view") === "through") {
      const step = this.lattice.arcs.indexOf(this.painter.arcAt(x, y));
      if (step >= 0 && step !== this.state.step) this.update({ step });
      return;
    }
    const frame = Math.floor((x - MARGIN.left) / this.layout.dx);
    const node = y < 0 ? busiestNode(this.lattice, frame) : this.layout.nodeAt(x, y);
    if (node !== this.state.node) this.update({ node });
  }

  onClick(event) {
    this.onPoint(event); // A touch screen sends no move before its click.
    if (this.model.get("view") === "draw") this.update(drawingClick(this.lattice, this.state, this.state.node));
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const name = this.model.get("view");
    const { move, toggle } = VIEWS[name].steps ? this.steps : this.sequence;
    const command = { n: () => move(1), p: () => move(-1), " ": toggle }[event.key.toLowerCase()];
    const change = name === "draw"
      ? drawingKey(this.lattice, this.state, event.key)
      : movingKey(this.lattice, this.focus, event.key);
    if (!command && !change) return;
    event.preventDefault();
    event.stopPropagation();
    if (command) command();
    else this.update(change);
  }

  close() {
    this.steps.stop();
    this.sequence.stop();
    this.unwatch();
  }
}

function render({ model, el }) {
  const explorer = new Explorer(model, el);
  model.on("change:content", () => explorer.load());
  model.on("change:index", () => explorer.select());
  model.on("change:view", () => explorer.changeView());
  return () => explorer.close();
}
