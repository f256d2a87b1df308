// Look-ups into one scene from scene.py. A node is an index t * rows + u, and an arc is an
// index node * K + k, the same order as the package's tensors.

class Lattice {
  constructor(scene) {
    Object.assign(this, { block: [1, 1] }, scene);
    this.pooled = "cells" in scene;
    this.rows = this.top + 1;
    this.K = this.kinds.length;
    this.logLikelihood = unpack(this.totals)[0];
    this.grid = this.cellOf(this.frames, this.top).map((last) => last + 1);
    this.load(Object.fromEntries(Object.entries(scene.arrays).map(([name, array]) => [name, unpack(array)])));
    this.lowest = { alpha: this.lowestOf(this.alpha), beta: this.lowestOf(this.beta) };
  }

  load(arrays) {
    Object.assign(this, arrays);
    this.nodes = range(this.drawn.length).filter((node) => this.drawn[node]);
    this.arcs = range(this.weights.length).filter((arc) => this.has(arc));
    this.waves = [...new Set(this.nodes.map((node) => this.wave(node)))].sort((a, b) => a - b);
    const waveRank = new Map(this.waves.map((wave, i) => [wave, i]));
    this.rank = { node: [], wavefront: [] };
    this.nodes.forEach((node, i) => {
      this.rank.node[node] = i;
      this.rank.wavefront[node] = waveRank.get(this.wave(node));
    });
  }

  lowestOf(values) {
    const finite = this.nodes.filter((node) => Number.isFinite(values[node]));
    return finite.reduce((low, node) => Math.min(low, values[node]), -1);
  }

  t(node) { return Math.floor(node / this.rows); }
  u(node) { return node % this.rows; }
  name(node) { return `(${this.t(node)}, ${this.u(node)})`; }
  wave(node) { return this.t(node) + this.skew * this.u(node); }
  isEnd(node) { return this.t(node) === this.frames; }

  /** The cell of a heat map that holds (t, u). It is one node, unless the lattice is pooled. */
  cellOf(t, u) { return [Math.floor(t / this.block[0]), Math.floor(u / this.block[1])]; }

  /** The node at (t, u), or null where none is drawn. */
  at(t, u) {
    const node = t * this.rows + u;
    return t >= 0 && u >= 0 && u < this.rows && this.drawn[node] ? node : null;
  }

  has(arc) { return this.weights[arc] !== -Infinity; }
  kind(arc) { return this.kinds[arc % this.K]; }
  source(arc) { return Math.floor(arc / this.K); }
  target(arc) { return this.source(arc) + this.kind(arc).dt * this.rows + this.kind(arc).du; }

  /** What the arc reads: { text, colour, writes }. */
  token(arc) { return this.tokens[this.u(this.source(arc))][arc % this.K]; }

  outgoing(node) {
    return range(this.K).map((k) => node * this.K + k).filter((arc) => this.has(arc));
  }

  incoming(node) {
    return this.kinds.flatMap(({ dt, du }, k) => {
      const arc = (node - dt * this.rows - du) * this.K + k;
      return dt <= this.t(node) && du <= this.u(node) && this.has(arc) ? [arc] : [];
    });
  }

  /** The node that a list of arcs from the start has reached. */
  tip(path) { return path.length ? this.target(path.at(-1)) : 0; }

  lastStep(by) { return (by === "node" ? this.nodes.length : this.waves.length) - 1; }
}
