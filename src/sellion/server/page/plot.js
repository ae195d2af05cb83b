// One face's yaw, pitch and roll over time.

import { byId, freshContext, themeColour } from "./dom.js";

export const WINDOW_S = 12;
const DASHES = { yaw: [], pitch: [7, 4], roll: [2, 3] };
const MARGIN = { left: 40, right: 14, top: 8, bottom: 22 };

export function drawPlot(recording, nowS, faceId) {
  const { context, width, height } = freshContext(byId("plot"));
  Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle", textAlign: "center" });
  context.fillStyle = themeColour("faint");
  const lastS = recording?.frames.at(-1)?.atS;
  if (!lastS) {
    context.fillText("The plot needs a video or the webcam.", width / 2, height / 2);
    return;
  }
  const spanS = recording.keepS < Infinity ? WINDOW_S : Math.min(lastS, WINDOW_S);
  const fromS = Math.max(Math.min(nowS - spanS / 2, lastS - spanS), 0);
  const points = recording.frames
    .slice(recording.indexAt(fromS), recording.indexAt(fromS + spanS) + 1)
    .map(({ atS, faces }) => ({ atS, face: faces.find((face) => face.face_id === faceId) }));
  const largest = ({ face }) => (face ? Math.max(...Object.keys(DASHES).map((a) => Math.abs(face[`${a}_deg`]))) : 0);
  const reachDeg = [20, 40, 60, 90, 180].find((deg) => points.every((point) => largest(point) <= deg));
  const xOf = (atS) => MARGIN.left + (Math.max(atS - fromS, 0) / spanS) * (width - MARGIN.left - MARGIN.right);
  const yOf = (deg) => MARGIN.top + ((reachDeg - deg) / (2 * reachDeg)) * (height - MARGIN.top - MARGIN.bottom);

  const tickS = [0.1, 0.2, 0.5, 1, 2, 5].find((s) => (s / spanS) * width > 60) ?? 10;
  for (let tick = Math.ceil(fromS / tickS); tick * tickS <= fromS + spanS; tick++) {
    context.fillText(`${+(tick * tickS).toFixed(1)} s`, xOf(tick * tickS), height - 7);
  }
  context.textAlign = "right";
  context.strokeStyle = themeColour("line");
  for (let deg = -reachDeg; deg <= reachDeg; deg += reachDeg / 2) {
    context.fillText(`${deg}°`.replace("-", "−"), MARGIN.left - 6, yOf(deg));
    line(context, xOf(fromS), yOf(deg), xOf(fromS + spanS), yOf(deg));
  }
  context.strokeStyle = themeColour("faint");
  line(context, xOf(nowS), yOf(reachDeg), xOf(nowS), yOf(-reachDeg));

  Object.assign(context, { lineWidth: 2, lineJoin: "round" });
  for (const [angle, dashes] of Object.entries(DASHES)) {
    context.strokeStyle = themeColour(angle);
    context.setLineDash(dashes);
    context.beginPath();
    points.forEach(({ atS, face }, i) => {
      // A lost face leaves a gap.
      if (face) context[points[i - 1]?.face ? "lineTo" : "moveTo"](xOf(atS), yOf(face[`${angle}_deg`]));
    });
    context.stroke();
  }
}

function line(context, x1, y1, x2, y2) {
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x2, y2);
  context.stroke();
}
