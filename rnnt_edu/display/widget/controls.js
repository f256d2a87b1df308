// Controls hold no state. Each has an `element`, reports input by callback, and is told what to show.

function button(text, title, onclick) {
  return html("button", { type: "button", title, "aria-label": title, onclick }, text);
}

/** One choice from { value: text }. */
function choice(label, options, onChoose, className = "rnnt-choice") {
  const buttons = Object.entries(options).map(([value, text]) =>
    html("button", { type: "button", "data-value": value, onclick: () => onChoose(value) }, text),
  );
  return {
    element: html("div", { class: className, role: "group", "aria-label": label }, buttons),
    show(value) {
      for (const b of buttons) b.setAttribute("aria-pressed", b.dataset.value === value);
    },
  };
}

/** A slider over 0..last with buttons for back, play and next, and a caption. Its `keys` are for mount(). */
function stepper(label, onStep, interval = 650) {
  let timer = null;
  const slider = html("input", { type: "range", min: 0, "aria-label": label });
  const caption = html("span", { class: "rnnt-caption" });
  const play = button("Play", `Play ${label}`, toggle);
  const go = (step) => onStep(clamp(step, 0, Number(slider.max)));
  const move = (by) => (stop(), go(slider.valueAsNumber + by));
  slider.addEventListener("input", () => move(0));

  function stop() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }
  function toggle() {
    if (timer !== null) return stop();
    const last = Number(slider.max);
    if (slider.valueAsNumber === last) go(0);
    // However many steps there are, playing them all takes at most about twelve seconds.
    const delay = clamp(12000 / last, 40, interval);
    const stride = Math.ceil((last * delay) / 12001);
    const tick = () => (slider.valueAsNumber < last ? go(slider.valueAsNumber + stride) : stop());
    timer = setInterval(tick, delay);
    play.textContent = "Pause";
  }
  function show(step, last, text) {
    slider.max = last;
    slider.value = step;
    slider.setAttribute("aria-valuetext", text);
    caption.textContent = text;
  }
  const back = button("‹", `Previous ${label}`, () => move(-1));
  const next = button("›", `Next ${label}`, () => move(1));
  const element = html("div", { class: "rnnt-stepper" }, back, play, next, slider, caption);
  const keys = { n: () => move(1), p: () => move(-1), " ": toggle };
  return { element, show, move, toggle, stop, keys };
}
