// A face's soft label on the map of head shapes.

import { request } from "./api.js";
import { byId } from "./dom.js";

let cells = 0;
let heads = null;

export async function loadMap(size) {
  cells = size;
  heads = await createImageBitmap(await (await request("shape-map")).blob());
}

export function drawMap(face) {
  byId("label").textContent = face ? `(${face.label_row}, ${face.label_col}) ± ${face.label_radius.toFixed(1)}` : "–";
  const [map, cell] = ["map", "cell"].map((id) => byId(id).getContext("2d"));
  cell.reset();
  if (!heads) return;
  const side = map.canvas.width / cells;
  map.imageSmoothingQuality = "medium";
  map.drawImage(heads, 0, 0, map.canvas.width, map.canvas.height);
  if (!face) return;
  const { label_row: row, label_col: col, label_radius: radius } = face;
  // The map is on white in either theme.
  Object.assign(map, { fillStyle: "#14b8a640", strokeStyle: "#0b6e66", lineWidth: 2 });
  map.beginPath();
  map.arc((col + 0.5) * side, (row + 0.5) * side, radius * side, 0, 2 * Math.PI);
  map.fill();
  map.stroke();
  map.lineWidth = 5;
  map.strokeRect(col * side, row * side, side, side);
  const tile = heads.width / cells;
  cell.drawImage(heads, col * tile, row * tile, tile, tile, 0, 0, cell.canvas.width, cell.canvas.height);
}
