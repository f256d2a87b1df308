// A figure opens in a dialog, where it is never smaller than it was drawn, and scrolls if need be.
function enlarge(figure) {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.ariaLabel = "Enlarged figure";
  dialog.innerHTML = '<button type="button">Close</button><div tabindex="0" autofocus><img></div>';
  const image = Object.assign(dialog.querySelector("img"), { src: figure.src, alt: figure.alt });
  const drawn = parseFloat(figure.style.width) || figure.naturalWidth / 2;
  const fitting = `min(100%, ${(85 * figure.naturalWidth) / figure.naturalHeight}vh)`;
  image.style.width = `clamp(${Math.max(drawn, figure.width)}px, ${fitting}, ${2 * drawn}px)`;
  dialog.addEventListener("click", () => dialog.close());
  // Sphinx takes Escape and the arrow keys for itself.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

document.addEventListener("DOMContentLoaded", () => {
  for (const figure of document.querySelectorAll("article img:not(a img, .rnnt img)")) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", className: "enlarge", title: "Enlarge" });
    button.addEventListener("click", () => enlarge(figure));
    figure.replaceWith(button);
    button.append(figure);
  }
  // On a phone the theme shows each table of contents in a dialog, and leaves it open.
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.close());
  }
});
