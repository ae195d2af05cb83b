// What the page shows now: one frame, and the face that was chosen in it.

import { byId, jpegOf, make } from "./dom.js";
import { drawMap } from "./map.js";
import { drawPlot } from "./plot.js";
import { drawStage, faceAt, titleOf } from "./stage.js";

const HEAD_MARGIN = 0.6; // around a face's box, in its sizes
const which = byId("which");
let shown = {};
let chosenId = null;
let chosenIn = null;

const chosenFace = () => shown.frame?.faces.find((f) => f.face_id === chosenId) ?? shown.frame?.faces[0];

/** Without arguments, shows nothing. */
export function show(recording, frame, image) {
  // A file that is tracked again keeps its ids, and so the choice.
  if (recording && recording.name !== chosenIn) [chosenId, chosenIn] = [null, recording.name];
  shown = { recording, frame, image };
  redraw();
}

export function redraw() {
  const { recording, frame, image } = shown;
  const face = chosenFace();
  chosenId = face?.face_id ?? chosenId;
  drawStage(image, frame, face);
  drawPlot(recording, frame?.atS, chosenId);
  drawMap(face);
  listFaces(frame?.faces ?? []);
  describe(face);
}

/** The picture with all but the chosen head painted over, so that no one else can be enrolled. */
export function chosenHeadAlone() {
  const { frame, image } = shown;
  const face = chosenFace();
  if (!face) throw new Error("There is no face to enrol. Open a photo or turn on the webcam.");
  const scale = Math.min((image.videoWidth ?? image.width) / frame.width_px, 1);
  const canvas = make("canvas", { width: scale * frame.width_px, height: scale * frame.height_px });
  const context = canvas.getContext("2d");
  const around = (f, margin) => [f.box_x - margin * f.box_w, f.box_y - margin * f.box_h,
    (1 + 2 * margin) * f.box_w, (1 + 2 * margin) * f.box_h];
  const reveal = (box) => {
    context.save();
    context.beginPath();
    context.rect(...box);
    context.clip();
    context.drawImage(image, 0, 0, frame.width_px, frame.height_px);
    context.restore();
  };
  context.scale(scale, scale);
  context.fillStyle = "grey";
  context.fillRect(0, 0, frame.width_px, frame.height_px);
  reveal(around(face, HEAD_MARGIN));
  for (const other of frame.faces) context.fillRect(...around(other, 0));
  reveal(around(face, 0.05));
  return jpegOf(canvas, 0.97);
}

function listFaces(faces) {
  which.hidden = faces.length < 2;
  const key = JSON.stringify(faces.map((face) => [face.face_id, face.name]));
  // Replacing the options would close the list under the user's hand.
  if (key !== which.dataset.key) {
    which.dataset.key = key;
    which.replaceChildren(...faces.map((face) => new Option(titleOf(face), face.face_id)));
  }
  if (which.value !== String(chosenId)) which.value = chosenId;
}

function describe(face) {
  const degrees = (value) => `${value.toFixed(1).replace("-", "−")}°`;
  const texts = face && {
    name: face.name ?? "unknown",
    yaw: degrees(face.yaw_deg),
    pitch: degrees(face.pitch_deg),
    roll: degrees(face.roll_deg),
    distance: `≈ ${(Math.hypot(face.x_mm, face.y_mm, face.z_mm) / 1000).toFixed(2)} m`,
    expression: face.expression,
  };
  for (const cell of document.querySelectorAll("dd")) cell.textContent = texts?.[cell.id] ?? "–";
  const rectified = byId("rectified");
  rectified.hidden = !face?.rectified;
  if (face?.rectified && rectified.src !== face.rectified) rectified.src = face.rectified;
}

function choose(id) {
  chosenId = id ?? chosenId;
  redraw();
}

which.addEventListener("change", () => choose(Number(which.value)));
byId("picture").addEventListener("click", (event) => choose(faceAt(shown.frame, event)?.face_id));
for (const id of ["show-mesh", "show-axes"]) byId(id).addEventListener("change", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
addEventListener("resize", redraw);
