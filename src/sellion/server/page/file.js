// Uploads a photo or a video, and shows its frames as they come back.

import { objectsOf, request } from "./api.js";
import { byId, counted } from "./dom.js";
import { StillsPlayer, VideoPlayer } from "./players.js";
import { connect } from "./transport.js";

const UPDATE_EVERY_MS = 200;
const MOST_RECTIFIED = 3000;
const HEAD_START_S = 1;

/** Resolves to a summary once every frame is in the recording. */
export async function trackFile(file, recording, signal) {
  const isPhoto = file.type.startsWith("image/") && file.type !== "image/gif";
  const native = isPhoto ? null : await VideoPlayer.open(file, signal);
  signal.throwIfAborted();
  const pictures = native
    ? { images_every_s: Math.max(Number.isFinite(native.durationS) ? native.durationS / MOST_RECTIFIED : 0, 0.19) }
    : { images_every_s: 0.19, picture_px: isPhoto ? 2048 : 720 };
  const query = { filename: file.name, wireframe: 1, rectified: 1, csv: 1, image_format: "webp", ...pictures };
  const response = await request("track", query, { method: "POST", body: file, signal });

  const player = native ?? new StillsPlayer(signal);
  const update = connect(player, recording, signal);
  const { frames } = recording;
  const ids = new Set();
  let hasStarted = matchMedia("(prefers-reduced-motion: reduce)").matches;
  let updatedMs = -Infinity;
  const start = () => {
    if (!hasStarted && frames.length > 1) player.play();
    hasStarted = true;
  };
  try {
    for await (const reply of objectsOf(response)) {
      signal.throwIfAborted();
      if (reply.error) throw new Error(reply.error);
      for (const face of reply.faces) ids.add(face.face_id);
      if (recording.add(reply).atS > HEAD_START_S) start();
      if (performance.now() - updatedMs > UPDATE_EVERY_MS) {
        updatedMs = performance.now();
        const expected = frames[0].expected_frames;
        byId("progress").textContent = expected ? `${Math.min(Math.round((100 * frames.length) / expected), 99)}%` : "";
        update();
      }
    }
  } finally {
    if (frames.length && !signal.aborted) update();
  }
  start();
  const faces = ids.size ? counted(ids.size, "face") : "no face";
  if (frames.length === 1) return faces;
  return `${faces} in ${counted(frames.length, "frame")}${native ? "" : ". This browser cannot play it, so these are stills"}`;
}
