// The picture, with each head's mesh, axes and name over it.

import { byId, freshContext } from "./dom.js";

const FACE_COLOURS = ["#5eead4", "#fde047", "#f49ad6", "#93c5fd", "#fdaa6e", "#bef264", "#c4b5fd"];
const AXIS_COLOURS = ["#ff4646", "#3cdc5a", "#3c82ff"];
const canvas = byId("picture");

const colourOf = (face) => FACE_COLOURS[face.face_id % FACE_COLOURS.length];
export const titleOf = (face) => face.name ?? `Face ${face.face_id}`;

/** How the picture's pixels are scaled and moved to fit the canvas. */
function placement(frame) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = Math.min(width / frame.width_px, height / frame.height_px);
  return { scale, left: (width - scale * frame.width_px) / 2, top: (height - scale * frame.height_px) / 2 };
}

export function drawStage(image, frame, chosen) {
  canvas.hidden = !frame;
  byId("invitation").hidden = !!frame;
  if (!frame) return;
  const { context } = freshContext(canvas);
  const { scale, left, top } = placement(frame);
  context.translate(left, top);
  context.imageSmoothingQuality = "medium";
  context.drawImage(image, 0, 0, scale * frame.width_px, scale * frame.height_px);
  context.translate(scale / 2, scale / 2); // positions count from the middle of a pixel
  context.lineCap = "round";
  for (const face of frame.faces.toSorted((a, b) => b.z_mm - a.z_mm)) {
    const size = scale * Math.max(face.box_w, face.box_h);
    const { net_px, features_px, axes_px } = face.wireframe;
    const step = scale * frame.stepPx;
    if (byId("show-mesh").checked) {
      stroke(context, net_px, step, `rgb(255 255 255 / ${Math.min(size / 400, 0.55)})`, 0.8);
      stroke(context, features_px, step, colourOf(face), Math.max(size / 150, 1));
    }
    if (byId("show-axes").checked) {
      AXIS_COLOURS.forEach((axis, i) =>
        stroke(context, axes_px.subarray(4 * i, 4 * i + 4), step, axis, Math.max(size / 80, 1.5)));
    }
  }
  context.translate(-left, -top);
  // The chosen face's goes last, on top.
  for (const face of frame.faces.toSorted((a, b) => (a === chosen) - (b === chosen))) {
    const [x, y] = [left + scale * (face.box_x + face.box_w / 2), top + scale * face.box_y - 16];
    tag(context, titleOf(face), x, Math.max(y, 12), colourOf(face), face === chosen);
  }
}

export function faceAt(frame, { offsetX, offsetY }) {
  const { scale, left, top } = placement(frame);
  const [x, y] = [(offsetX - left) / scale, (offsetY - top) / scale];
  return frame.faces.find((f) => x >= f.box_x && x <= f.box_x + f.box_w && y >= f.box_y && y <= f.box_y + f.box_h);
}

function stroke(context, ends, step, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth });
  context.beginPath();
  for (let i = 0; i < ends.length; i += 4) {
    context.moveTo(ends[i] * step, ends[i + 1] * step);
    context.lineTo(ends[i + 2] * step, ends[i + 3] * step);
  }
  context.stroke();
}

function tag(context, text, middle, y, colour, isChosen) {
  Object.assign(context, { font: "600 13px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const short = [...text].length > 32 ? `${[...text].slice(0, 31).join("")}…` : text;
  const width = context.measureText(short).width + 14;
  const x = Math.max(Math.min(middle, canvas.clientWidth - width / 2), width / 2);
  context.fillStyle = isChosen ? colour : "#14141ecc";
  context.beginPath();
  context.roundRect(x - width / 2, y - 11, width, 22, 6);
  context.fill();
  context.fillStyle = isChosen ? "#14141e" : colour;
  context.fillText(short, x, y + 1);
}
