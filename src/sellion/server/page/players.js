// Playing a tracked video: by the browser if it can decode the file, or else from the server's stills.

import { byId, make } from "./dom.js";

const GIVE_UP_MS = 5000;
const SLACK_S = 0.002; // times are rounded differently on either side

/** Calls `onFrame(index, image, sliderAt)`, with an index past the end where tracking lags. */
export class VideoPlayer {
  /** Null if the browser cannot show this file. */
  static async open(file, signal) {
    const video = make("video", { muted: true, playsInline: true, src: URL.createObjectURL(file) });
    byId("stage").append(video);
    const release = () => {
      URL.revokeObjectURL(video.src);
      video.removeAttribute("src");
      video.load();
      video.remove();
    };
    signal.addEventListener("abort", release);
    const startS = await new Promise((resolve) => {
      video.requestVideoFrameCallback((_, { mediaTime }) => resolve(mediaTime));
      video.onloadedmetadata = () => video.videoWidth || resolve(null);
      video.onerror = () => resolve(null);
      setTimeout(resolve, GIVE_UP_MS, null);
    });
    if (startS !== null) return new VideoPlayer(video, startS);
    release();
    return null;
  }

  constructor(video, startS) {
    Object.assign(this, { video, startS, durationS: video.duration, atS: 0 });
  }

  attach(recording, onFrame, onToggle) {
    this.recording = recording;
    this.refresh = () => {
      const isAhead = this.atS > recording.frames.at(-1).atS + 0.1;
      const index = isAhead ? recording.frames.length : recording.indexAt(this.atS + SLACK_S);
      // While it is paused the slider leads, and must not be pulled back under the user's hand.
      onFrame(index, this.video, this.isPlaying || this.video.ended ? index : null);
    };
    const present = (_, { mediaTime }) => {
      this.atS = mediaTime - this.startS;
      this.refresh();
      this.video.requestVideoFrameCallback(present);
    };
    this.video.requestVideoFrameCallback(present);
    this.video.onplay = this.video.onpause = onToggle;
  }

  get isPlaying() {
    return !this.video.paused;
  }

  play() {
    this.video.play().catch(() => {}); // a pause or another file came first
  }

  pause() {
    this.video.pause();
  }

  seek(index) {
    this.video.currentTime = this.startS + this.recording.frames[index].atS + SLACK_S;
  }
}

/** The same, for the frames that came with a picture. A photo is one of them. */
export class StillsPlayer {
  isPlaying = false;
  #index = 0;
  #timer = 0;

  constructor(signal) {
    this.signal = signal;
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  attach(recording, onFrame, onToggle) {
    Object.assign(this, { frames: recording.frames, onFrame, onToggle });
  }

  async refresh() {
    const wanted = this.#index;
    const index = this.frames.findLastIndex((frame, i) => i <= wanted && frame.picture);
    const image = make("img", { src: this.frames[index].picture });
    await new Promise((resolve) => (image.onload = resolve));
    if (wanted === this.#index && !this.signal.aborted) this.onFrame(index, image, wanted);
  }

  play() {
    if (this.#next() < 0) this.seek(0);
    this.#setPlaying(true);
    this.#wait();
  }

  pause() {
    clearTimeout(this.#timer);
    this.#setPlaying(false);
  }

  seek(index) {
    this.#index = index;
    this.refresh();
  }

  #next() {
    return this.frames.findIndex((frame, i) => i > this.#index && frame.picture);
  }

  #wait() {
    const next = this.#next();
    if (next < 0) return this.pause();
    this.#timer = setTimeout(() => {
      this.seek(next);
      this.#wait();
    }, 1000 * (this.frames[next].atS - this.frames[this.#index].atS));
  }

  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    this.onToggle();
  }
}
