// The results of one file or one run of the webcam.

const LINES = ["net_px", "features_px", "axes_px"];
const FINEST_STEPS = 8000; // across the picture; 16 bits then reach well beyond its edges

export class Recording {
  frames = [];
  #csv = [];
  #rectified = new Map();

  /** With `keepS`, older frames are dropped, but their rows stay. */
  constructor(name, keepS = Infinity) {
    Object.assign(this, { name, keepS });
  }

  add({ csv, ...frame }) {
    this.#csv.push(csv);
    const last = this.frames.at(-1);
    // A container's time may run backward, which a timeline cannot.
    frame.atS = last ? last.atS + Math.max(frame.time_s - last.time_s, 0) : 0;
    frame.stepPx = Math.max(frame.width_px, frame.height_px) / FINEST_STEPS;
    for (const face of frame.faces) {
      // An hour's lines would not fit in memory as plain numbers.
      for (const kind of LINES) {
        const ends = face.wireframe[kind].flat();
        face.wireframe[kind] = new Int16Array(ends.map((px) => Math.round(px / frame.stepPx)));
      }
      face.rectified ??= this.#rectified.get(face.face_id);
    }
    this.#rectified = new Map(frame.faces.map((face) => [face.face_id, face.rectified]));
    this.frames.push(frame);
    while (frame.atS - this.frames[0].atS > this.keepS) this.frames.shift();
    return frame;
  }

  /** The place of the last frame at or before a time, or else of the first. */
  indexAt(atS) {
    let [low, high] = [0, this.frames.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.frames[middle].atS <= atS) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  get table() {
    return new Blob(this.#csv, { type: "text/csv" });
  }
}
