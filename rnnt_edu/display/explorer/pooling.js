// A scene from pooling.py. Its tables hold only each block's most occupied node, with that node's
// arcs and neighbours, under the same indices as in a whole lattice.

class PooledLattice extends Lattice {
  load(arrays) {
    const { K, rows } = this;
    this.cellNodes = unpack(this.cells);
    this.nodes = Array.from(this.cellNodes).filter((node) => node >= 0);
    this.arcs = [];
    for (const name of ["alpha", "beta", "weights", "nodeOccupancy", "arcOccupancy"]) this[name] = {};
    const share = (logP) => Math.exp(logP - this.logLikelihood) || 0;
    const beside = (own, gap) => (own === -Infinity ? 0 : own) + gap;
    const addArc = (arc, alpha, weight, beta) => {
      if (weight === -Infinity) return;
      this.alpha[this.source(arc)] ??= alpha;
      this.beta[this.target(arc)] ??= beta;
      [this.weights[arc], this.arcOccupancy[arc]] = [weight, share(alpha + weight + beta)];
    };
    this.nodes.forEach((node, i) => {
      const [alpha, beta] = [arrays.alpha[i], arrays.beta[i]];
      [this.alpha[node], this.beta[node], this.nodeOccupancy[node]] = [alpha, beta, share(alpha + beta)];
      this.kinds.forEach(({ dt, du }, k) => {
        const j = i * K + k;
        addArc(node * K + k, alpha, arrays.leaving[j], beside(beta, arrays.betaGaps[j]));
        addArc((node - dt * rows - du) * K + k, beside(alpha, arrays.alphaGaps[j]), arrays.arriving[j], beta);
      });
    });
  }

  /** The node that stands for the block which holds (t, u). */
  at(t, u) {
    const [[columns, rows], [x, y]] = [this.grid, this.cellOf(t, u)];
    const node = x >= 0 && y >= 0 && x < columns && y < rows ? this.cellNodes[x * rows + y] : -1;
    return node < 0 ? null : node;
  }

  has(arc) { return arc in this.weights; }
}

const latticeFor = (scene) => new (scene.cells ? PooledLattice : Lattice)(scene);

function poolingNote({ block: [frames, rows], frames: T, rows: R }) {
  return `Pooled: ${((T + 1) * R).toLocaleString("en-GB")} nodes are too many to show. Each cell covers ` +
    `${plural(frames, "frame")} × ${plural(rows, "row")}, and shows the shade and numbers of its most occupied node. ` +
    "Words that do not fit beside the lattice are left out.";
}

/** The rows of a pooled lattice are too thin to name, so the panel says where in the text a node is. */
function textAround(lattice, node) {
  const written = lattice.rowLabels.filter(({ colour }) => colour === "label");
  const join = (some) => some.map(({ text }) => text).join(spelt(written) ? "" : " ").replace(/[␣▁Ġ]/gu, " ");
  const u = lattice.u(node);
  const before = [...join(written.filter(({ row }) => row <= u))];
  const after = [...join(written.filter(({ row }) => row > u))];
  const cut = (letters) => (letters.length > 40 ? "…" : "");
  return html(
    "p", { class: "rnnt-note rnnt-written rnnt-around" },
    cut(before), html("span", { class: "rnnt-label" }, before.slice(-40).join("")), " | ", after.slice(0, 40).join(""), cut(after),
  );
}
