// One recording from the microphone, which is held only while it lasts.

const OR_A_FILE = "You can also choose a file.";
const MICROPHONE_FAULTS = {
  NotAllowedError: "The microphone was refused. Allow it for this page, by the icon in the address bar, and press Record again.",
  NotFoundError: "No microphone was found. Connect one and press Record again.",
  NotReadableError: "The microphone could not be started. Close any other program that uses it, and press Record again.",
};

/** Rejects with a message for the reader. `onEnd(blob)` follows `stop()`, or a pulled plug. */
async function openMicrophone(onEnd) {
  if (!isSecureContext) {
    throw new Error(`Browsers offer the microphone only to a page on https or localhost, and this page is on neither. ${OR_A_FILE}`);
  }
  let stream, context;
  function release() {
    stream?.getTracks().forEach((track) => track.stop());
    context?.close();
  }
  try {
    // These filters suit a call. They distort the sounds by which a model tells words apart.
    stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false, noiseSuppression: false } });
    context = new AudioContext();
    const [recorder, parts, analyser] = [new MediaRecorder(stream), [], context.createAnalyser()];
    context.createMediaStreamSource(stream).connect(analyser);
    recorder.ondataavailable = ({ data }) => parts.push(data);
    recorder.onstop = () => (release(), onEnd(new Blob(parts)));
    recorder.start();
    const [began, wave] = [performance.now(), new Float32Array(analyser.fftSize)];
    return {
      stop: () => recorder.stop(),
      seconds: () => (performance.now() - began) / 1000,
      /** The latest peak, from 0 at −60 dB to 1. */
      level() {
        analyser.getFloatTimeDomainData(wave);
        return clamp(1 + Math.log10(Math.max(...wave.map(Math.abs))) / 3, 0, 1);
      },
    };
  } catch (error) {
    release();
    throw new Error(`${MICROPHONE_FAULTS[error.name] ?? `The microphone could not be used: ${error.message}.`} ${OR_A_FILE}`);
  }
}
