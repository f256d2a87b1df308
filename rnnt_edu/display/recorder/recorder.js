// The recorder sends a file's bytes to Python, and shows the answer. This render() replaces explorer.js's.

const PART = 1 << 20; // Jupyter's server drops the connection at a message of 10 MB
const LARGEST_FILE = 200e6;
const PATIENCE = 5000; // ms
const NO_KERNEL = "The recorder needs Python, and this page has no kernel for it. Run this cell in JupyterLab, and again after a restart.";
const NO_ANSWER = "Python has not answered. It will when any running cell ends. If none is running, run this cell again.";

class Recorder {
  constructor(model, el) {
    this.model = model;
    this.keys = { r: () => this.toggle() };
    this.root = mount(el, "rnnt-recorder", () => this.keys);
    this.build();
    this.takeDrops();
    const showAbout = () => (this.about.textContent = model.get("about"));
    const greet = () => this.send({ type: "opened" });
    model.on("change:about", showAbout);
    model.on("msg:custom", (message) => this.receive(message));
    model.on("linked", greet);
    showAbout();
    greet();
  }

  build() {
    this.record = html("button", { type: "button", class: "rnnt-record", onclick: () => this.toggle() }, "Record");
    const picker = html("input", { type: "file", hidden: "" });
    picker.onchange = () => {
      if (picker.files.length) this.takeFile(picker.files[0]);
      picker.value = ""; // so that the same file can be chosen again
    };
    const choose = button("Choose a file", "Choose a file", () => this.hasKernel() && picker.click());
    this.level = html("meter", { "aria-label": "Loudness" });
    this.clock = html("span", { class: "rnnt-caption" });
    this.live = html("div", { class: "rnnt-live", hidden: "" }, this.level, this.clock);
    this.about = html("p", { class: "rnnt-note rnnt-written rnnt-about" });
    this.status = html("p", { class: "rnnt-written rnnt-status", role: "status" });
    this.transcript = html("p", { class: "rnnt-written rnnt-transcript", "aria-live": "polite" });
    this.result = html("div");
    this.root.append(
      html("div", { class: "rnnt-inputs" }, this.record, choose, picker, this.live), this.about,
      html("div", { class: "rnnt-hint" }, "R starts and stops. You can drop a file here. The sound goes to this notebook's Python, and is not saved."),
      this.status, this.transcript, this.result,
    );
  }

  takeDrops() {
    const on = (name, action) => this.root.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault(); // or the browser would leave the page, to show the file
      event.stopPropagation();
      this.root.classList.toggle("rnnt-dropping", name === "dragover");
      action?.(event.dataTransfer.files);
    });
    on("dragover");
    on("dragleave");
    on("drop", (files) => (files.length === 1 ? this.takeFile(files[0]) : this.say("Drop one file at a time.", true)));
  }

  say(text, isProblem = false) {
    this.status.textContent = text;
    this.status.classList.toggle("rnnt-problem", isProblem);
  }

  /** Whether it could be sent. With no kernel, or one that has restarted, the model throws. */
  send(message, buffers = []) {
    try {
      this.model.send(message, undefined, buffers);
      return true;
    } catch {
      return false;
    }
  }

  hasKernel() {
    const linked = this.send({ type: "ping" });
    if (!linked) this.say(NO_KERNEL, true);
    return linked;
  }

  /** Tells Python that sound is coming, and the reader if Python is too busy to answer. */
  warnPython() {
    clearTimeout(this.waiting);
    this.waiting = setTimeout(() => this.say(NO_ANSWER, true), PATIENCE);
    this.send({ type: "starting" });
  }

  async toggle() {
    if (this.microphone) return this.microphone.stop();
    if (this.asking || !this.hasKernel()) return;
    this.explorer?.player.stop();
    this.asking = true;
    this.say("Waiting for the microphone. Your browser may ask you to allow it.");
    try {
      this.microphone = await openMicrophone((blob) => this.onRecorded(blob));
    } catch (error) {
      return this.say(error.message, true);
    } finally {
      this.asking = false;
    }
    this.say("Recording. Press Stop when you have finished.");
    this.showRecording(true);
    this.ticker = setInterval(() => this.tick(), 100);
    this.warnPython();
  }

  tick() {
    const [seconds, most] = [this.microphone.seconds(), this.model.get("max_seconds")];
    this.level.value = this.microphone.level();
    this.clock.textContent = `${Math.min(seconds, most).toFixed(1)} of ${most} s`;
    this.remark = seconds >= most ? `The recording stopped at its limit of ${most} s.` : "";
    // An output that has been cleared has no Stop button, and must not keep listening.
    if (this.remark || !this.root.isConnected) this.microphone.stop();
  }

  showRecording(on) {
    this.record.textContent = on ? "Stop" : "Record";
    this.root.classList.toggle("rnnt-recording", on);
    this.live.hidden = !on;
    this.clock.textContent = "";
  }

  onRecorded(blob) {
    clearInterval(this.ticker);
    this.microphone = null;
    this.showRecording(false);
    if (blob.size) this.upload(blob, null);
    else this.say("The recording is too short to hold a word.", true);
  }

  takeFile(file) {
    if (!this.hasKernel()) return;
    if (this.microphone) return this.say("Stop the recording before you give it a file.", true);
    if (file.size > LARGEST_FILE) return this.say(`${file.name} is larger than the limit of ${LARGEST_FILE / 1e6} MB.`, true);
    this.remark = "";
    this.warnPython();
    this.upload(file, file.name);
  }

  async upload(blob, name) {
    if (this.status.textContent !== NO_ANSWER) this.say("Transcribing…");
    let bytes;
    try {
      bytes = await blob.arrayBuffer();
    } catch {
      return this.say(`${name} could not be read. It may be a folder.`, true);
    }
    if (!this.hasKernel()) return;
    // With no wait between them, the parts of two files cannot be mixed.
    for (let at = 0; at < bytes.byteLength; at += PART) this.send({ type: "part" }, [bytes.slice(at, at + PART)]);
    this.send({ type: "end", name });
  }

  receive({ type, text, explorer }) {
    if (type === "ready") {
      clearTimeout(this.waiting);
      if (this.status.textContent === NO_ANSWER) this.say(this.microphone ? "Recording." : "Transcribing…");
    }
    if (type === "problem") this.say(text, true);
    if (type === "heard") this.showResult(text.trim(), explorer);
  }

  showResult(text, state) {
    if (!this.microphone) this.say([this.remark, !text && "The model heard no words."].filter(Boolean).join(" "));
    this.transcript.textContent = text && `“${text}”`;
    this.explorer?.close();
    setChildren(this.result);
    const own = this.keys;
    const WithRecordKey = class extends Explorer {
      keys() { return { ...super.keys(), ...own }; }
    };
    this.explorer = new WithRecordKey(standaloneModel(state), this.result);
  }

  close() {
    this.microphone?.stop();
    this.explorer?.close();
  }
}

function render({ model, el }) {
  const recorder = new Recorder(model, el);
  return () => recorder.close();
}
