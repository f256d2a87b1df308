// Look-ups into one scene from scene.py. A node is an index t * rows + u, and an arc is an
// index node * K + k, the same order as the package's tensors.

class Lattice {
  constructor(scene) {
    Object.assign(this, scene);
    for (const [name, array] of Object.entries(scene.arrays)) this[name] = unpack(array);
    this.rows = this.top + 1;
    this.K = this.kinds.length;
    this.logLikelihood = this.totals[0];
    this.nodes = range(this.drawn.length).filter((node) => this.drawn[node]);
    this.arcs = range(this.weights.length).filter((arc) => this.weights[arc] !== -Infinity);
    this.lowest = { alpha: this.lowestOf(this.alpha), beta: this.lowestOf(this.beta) };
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

  /** The node at (t, u), or null where none is drawn. */
  at(t, u) {
    const node = t * this.rows + u;
    return t >= 0 && u >= 0 && u < this.rows && this.drawn[node] ? node : null;
  }

  kind(arc) { return this.kinds[arc % this.K]; }
  source(arc) { return Math.floor(arc / this.K); }
  target(arc) { return this.source(arc) + this.kind(arc).dt * this.rows + this.kind(arc).du; }

  /** What the arc reads: { text, colour, writes }. */
  token(arc) { return this.tokens[this.u(this.source(arc))][arc % this.K]; }

  outgoing(node) {
    return range(this.K).map((k) => node * this.K + k).filter((arc) => this.weights[arc] !== -Infinity);
  }

  incoming(node) {
    return this.kinds.flatMap(({ dt, du }, k) => {
      const source = this.at(this.t(node) - dt, this.u(node) - du);
      return source === null || this.weights[source * this.K + k] === -Infinity ? [] : [source * this.K + k];
    });
  }

  /** The node that a list of arcs from the start has reached. */
  tip(path) { return path.length ? this.target(path.at(-1)) : 0; }

  lastStep(by) { return (by === "node" ? this.nodes.length : this.waves.length) - 1; }
}
