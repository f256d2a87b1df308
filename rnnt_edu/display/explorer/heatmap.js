// A large lattice as one canvas pixel for each cell, stretched by the browser, under a thin SVG layer.

function cssColour(element, name) {
  const hex = getComputedStyle(element).getPropertyValue(name).trim();
  return [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16));
}

/** Heat is opacity, so that the page shows through and one image suits both themes. */
function shadeCanvas(canvas, lattice, look) {
  const [heat, accent] = ["--heat", "--accent"].map((name) => cssColour(canvas, name));
  const image = new ImageData(canvas.width, canvas.height);
  const shade = look.mapHeat ?? look.heat;
  for (const node of lattice.nodes) {
    const [x, y] = lattice.cellOf(lattice.t(node), lattice.u(node));
    const pixel = 4 * ((canvas.height - 1 - y) * canvas.width + x);
    const current = look.current?.(node);
    const opacity = current ? 1 : look.waiting?.(node) ? 0 : shade?.(node) || 0;
    image.data.set(current ? accent : heat, pixel);
    image.data[pixel + 3] = 14 + 241 * opacity;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function crosshair(node, layout) {
  const [x, y] = layout.centre(node);
  return [
    svg("path", { class: "rnnt-guide", d: `M${x},0V${layout.floor}M${layout.left},${y}H${layout.width}` }),
    svg("circle", { class: "rnnt-ring", cx: x, cy: y, r: 5 }),
  ];
}

function heatmapPainter(lattice, layout) {
  const canvas = html("canvas", { class: "rnnt-map", width: lattice.grid[0], height: lattice.grid[1] });
  const height = layout.dy * lattice.block[1] * canvas.height;
  Object.assign(canvas.style, {
    left: `${layout.left}px`, width: `${layout.dx * lattice.block[0] * canvas.width}px`,
    top: `${layout.floor - height}px`, height: `${height}px`,
  });
  const marks = svg("g");
  const overlay = svg("svg", { width: layout.width, height: layout.height }, drawAxes(lattice, layout), marks);
  let shaded = null;
  function paint(look) {
    // Hovering changes the marks alone, so it costs the same at any size.
    if (look.shading !== shaded) shadeCanvas(canvas, lattice, look);
    shaded = look.shading;
    setChildren(
      marks,
      (look.faint ?? []).map((arcs) => drawTrail(lattice, arcs, layout.centre, "rnnt-faint")),
      drawTrail(lattice, look.trail ?? [], layout.centre, ""),
      look.focus !== null && crosshair(look.focus, layout),
    );
  }
  return { element: html("div", { class: "rnnt-layers" }, canvas, overlay), paint, arcAt: () => null };
}
