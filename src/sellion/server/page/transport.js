// The play button and the slider under a video.

import { byId } from "./dom.js";
import { show } from "./view.js";

const seek = byId("seek");
const button = byId("play");

/** Shows a player's frames, and steers it. Returns what to call when there are more frames. */
export function connect(player, recording, signal) {
  const { frames } = recording;
  const onFrame = (index, image, sliderAt) => {
    const frame = frames[index] ?? { ...frames.at(-1), faces: [] };
    show(recording, frame, image);
    if (sliderAt !== null) seek.value = sliderAt;
    byId("clock").textContent = `${frame.atS.toFixed(2)} s`;
  };
  player.attach(recording, onFrame, () => (button.textContent = player.isPlaying ? "Pause" : "Play"));
  button.textContent = "Play";
  seek.value = seek.max = 0;
  button.addEventListener("click", () => (player.isPlaying ? player.pause() : player.play()), { signal });
  seek.addEventListener("input", () => {
    player.pause();
    player.seek(Number(seek.value));
  }, { signal });
  signal.addEventListener("abort", () => (byId("transport").hidden = true));
  return () => {
    byId("transport").hidden = frames.length < 2;
    seek.max = frames.length - 1;
    if (!player.isPlaying) player.refresh();
  };
}
