// Sends the webcam's frames, one at a time, and shows each with its own result.

import { openLive } from "./api.js";
import { byId, jpegOf, make } from "./dom.js";
import { show } from "./view.js";

const QUERY = { wireframe: 1, rectified: 1, csv: 1, image_format: "webp", images_every_s: 0.1 };
const CAUSES = {
  NotAllowedError: "The browser may not use the camera. Allow it for this page, and try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera cannot be read. Another program may be using it.",
};

/** Runs until the signal aborts it, or something fails. */
export async function trackWebcam(recording, signal) {
  if (!navigator.mediaDevices) throw new Error("A browser allows the webcam only on localhost or over HTTPS.");
  const wanted = { video: { width: 640, height: 480, frameRate: 30, facingMode: "user" } };
  const stream = await navigator.mediaDevices.getUserMedia(wanted).catch((error) => {
    throw new Error(CAUSES[error.name] ?? `The camera did not start: ${error.message}`);
  });
  const [track] = stream.getVideoTracks();
  const video = make("video", { muted: true, playsInline: true, srcObject: stream });
  const socket = openLive(QUERY);
  byId("stage").append(video);
  try {
    signal.throwIfAborted();
    await new Promise((_, fail) => {
      signal.addEventListener("abort", () => fail(signal.reason));
      track.onended = () => fail(new Error("The camera was disconnected."));
      socket.onclose = ({ reason }) => fail(new Error(reason || "The connection to the server broke."));
      socket.onopen = () => exchange(video, socket, recording, signal).catch(fail);
    });
  } finally {
    track.stop();
    socket.close();
    video.remove();
  }
}

async function exchange(video, socket, recording, signal) {
  await video.play();
  // One is on show while the other waits for its result.
  const canvases = [make("canvas"), make("canvas")];
  const nextFrame = () => new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  let [arrival, startedMs] = [nextFrame(), null];
  for (let sent = 0; ; sent++) {
    await arrival;
    arrival = nextFrame();
    startedMs ??= performance.now();
    const canvas = Object.assign(canvases[sent % 2], { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0);
    const stamp = JSON.stringify({ time_s: (performance.now() - startedMs) / 1000 });
    const jpeg = await jpegOf(canvas, 0.85);
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(stamp);
    socket.send(jpeg);
    const reply = JSON.parse((await new Promise((resolve) => (socket.onmessage = resolve))).data);
    signal.throwIfAborted();
    if (reply.error) throw new Error(reply.error);
    const frame = recording.add(reply);
    show(recording, frame, canvas);
    byId("progress").textContent = `${recording.frames.length - 1 - recording.indexAt(frame.atS - 1)} frames a second`;
  }
}
