// Opens one source at a time, and wires up the buttons.

import { get } from "./api.js";
import { byId, make } from "./dom.js";
import { trackFile } from "./file.js";
import { loadMap } from "./map.js";
import { startPeople } from "./people.js";
import { WINDOW_S } from "./plot.js";
import { Recording } from "./recording.js";
import { redraw, show } from "./view.js";
import { trackWebcam } from "./webcam.js";

const info = get("info");
const report = (error) => (byId("error").textContent = error.message);
let source = null;

/** `work` fills the recording and gives the last status; `stopped` is the one after a failure. */
async function open(next, working, work, stopped) {
  source?.stop.abort();
  const mine = (source = { ...next, stop: new AbortController() });
  show();
  byId("error").textContent = "";
  setState(working, true);
  const status = await work(mine.stop.signal).catch((error) => {
    if (source === mine && !mine.stop.signal.aborted) report(error);
    return stopped;
  });
  if (source === mine) setState(status, false);
}

function setState(status, isBusy) {
  source.isLive = isBusy && !source.file;
  byId("status").textContent = status;
  byId("progress").textContent = "";
  byId("webcam").textContent = `Turn ${source.isLive ? "off" : "on"} the webcam`;
  // Part of a file's table would pass for the whole.
  byId("download").disabled = !source.isLive && (isBusy || !source.recording.frames.length);
}

function openFile(file) {
  const recording = new Recording(file.name);
  const work = async (signal) => {
    const limitMb = (await info).limits.upload_mb;
    if (file.size > limitMb * 1e6) throw new Error(`${file.name}: larger than the limit of ${limitMb} MB`);
    return `${file.name}: ${await trackFile(file, recording, signal)}.`;
  };
  open({ file, recording }, `Tracking ${file.name}…`, work, `${file.name} could not be read in full.`);
}

function toggleWebcam() {
  if (source?.isLive) return source.stop.abort();
  const recording = new Recording("webcam", WINDOW_S);
  open({ recording }, "The webcam is on.", (signal) => trackWebcam(recording, signal), "The webcam is off.");
}

function download() {
  const { name, table } = source.recording;
  const link = make("a", { href: URL.createObjectURL(table), download: `${name}.csv` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type !== "drop") return;
  const { files, items } = event.dataTransfer;
  if (files.length === 1 && !items[0].webkitGetAsEntry()?.isDirectory) openFile(files[0]);
  else report(new Error("Drop one file at a time. For many, use the command sellion track."));
}

byId("open").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
byId("webcam").addEventListener("click", toggleWebcam);
byId("download").addEventListener("click", download);
for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag);

redraw();
info
  .then(({ saves_people, map_size }) => Promise.all([
    // A file is tracked again, so that its names follow the gallery.
    startPeople(saves_people, () => source?.file && openFile(source.file)),
    loadMap(map_size).then(redraw),
  ]))
  .catch(report);
