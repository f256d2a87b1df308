// Whatever makes a widget hard to read or to use, at its present width and in its present state.

(root) => {
  const flaws = [];
  const scroller = (element) =>
    element === root || getComputedStyle(element).overflowX === "auto" ? element : scroller(element.parentElement);
  const lines = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const [text, owner] = [walker.currentNode.data.trim(), walker.currentNode.parentElement];
    if (!text || !owner.checkVisibility()) continue;
    const scale = owner.getScreenCTM?.() ?? { a: 1, b: 0 };
    const size = parseFloat(getComputedStyle(owner).fontSize) * Math.hypot(scale.a, scale.b);
    if (size < 9.9) flaws.push(`"${text}" is ${size.toFixed(1)} px high`);
    if (/\b(NaN|undefined|null)\b/.test(text)) flaws.push(`it shows "${text}"`);
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    for (const { left, right, top, bottom } of range.getClientRects()) {
      const spare = 0.2 * Math.min(bottom - top, 1.3 * size); // a line's box is taller than its letters
      lines.push({ text, owner, frame: scroller(owner), left: left + 1, right: right - 1, top: top + spare, bottom: bottom - spare });
    }
  }
  lines.forEach((a, i) => {
    const { frame } = a;
    const box = frame.getBoundingClientRect();
    const [left, top] = [box.left - frame.scrollLeft, box.top - frame.scrollTop];
    const width = frame === root ? box.width : frame.scrollWidth;
    const height = getComputedStyle(frame).overflowY === "auto" ? frame.scrollHeight : box.height;
    if (a.left < left - 1 || a.right > left + width + 1 || a.top < top - 1 || a.bottom > top + height + 1) {
      flaws.push(`"${a.text}" is cut off`);
    }
    for (const b of lines.slice(0, i)) {
      const crosses = a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      const pinned = frame.scrollLeft > 0 && a.owner.closest("table"); // rows slide under their names
      if (crosses && a.owner !== b.owner && frame === b.frame && !pinned) flaws.push(`"${a.text}" overprints "${b.text}"`);
    }
  });
  for (const slider of root.querySelectorAll("input[type=range]")) {
    if (slider.checkVisibility() && slider.offsetWidth < 100) flaws.push(`a slider is ${slider.offsetWidth} px long`);
  }
  if (root.scrollWidth > root.clientWidth + 1) flaws.push("it spills out of its frame");
  return flaws;
}
