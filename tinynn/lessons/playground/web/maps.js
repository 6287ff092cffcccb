// A neuron's outputs over the plane, as shading and as a boundary. The outputs are for a square
// grid, from the bottom left and row by row.

import { COLOURS } from "./chart.js";

const channelsOf = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
const [LOW_CHANNELS, HIGH_CHANNELS] = [COLOURS.blue, COLOURS.orange].map(channelsOf);
const scratch = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

/** Writes red, green and blue into `pixels`: blue at `low`, white half way, orange at `high`. */
function mix(value, [low, high], strength, pixels, start) {
  const side = (2 * (value - low)) / (high - low) - 1 || 0;
  const channels = side < 0 ? LOW_CHANNELS : HIGH_CHANNELS;
  const amount = strength * Math.min(Math.abs(side), 1);
  for (let i = 0; i < 3; i++) pixels[start + i] = 255 + amount * (channels[i] - 255);
}

export function colourOf(value, range) {
  const channels = new Uint8ClampedArray(3);
  mix(value, range, 1, channels, 0);
  return `rgb(${channels.join(" ")})`;
}

/** Shades a frame, [left, top, width, height]. `strength` runs from 0, white, to 1. */
export function shade(sketch, frame, outputs, range, strength) {
  const side = Math.sqrt(outputs.length);
  const image = new ImageData(side, side);
  image.data.fill(255);
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const pixel = (side - 1 - row) * side + column;
      mix(outputs[row * side + column], range, strength, image.data, 4 * pixel);
    }
  }
  if (scratch.canvas.width !== side) scratch.canvas.width = scratch.canvas.height = side;
  scratch.putImageData(image, 0, 0);
  // The grid's outer points lie on the frame's edge, so half of each outer pixel is left off.
  sketch.pen.drawImage(scratch.canvas, 0.5, 0.5, side - 1, side - 1, ...frame);
}

/** Draws where the outputs cross a level, by marching squares. */
export function outline(sketch, [left, top, width, height], outputs, level, thickness) {
  const side = Math.sqrt(outputs.length);
  const placeOf = (column, row) => [
    left + (width * column) / (side - 1),
    top + height - (height * row) / (side - 1),
  ];
  const corners = [
    [0, 0],
    [1, 0],
    [1, 1],
    [0, 1],
  ];
  const offsets = corners.map(([across, up]) => up * side + across);
  const places = [];
  for (let row = 0; row < side - 1; row++) {
    for (let column = 0; column < side - 1; column++) {
      const first = row * side + column;
      let crossings = 0;
      for (let i = 0; i < 4; i++) {
        const next = (i + 1) % 4;
        const [here, there] = [outputs[first + offsets[i]], outputs[first + offsets[next]]];
        if (here >= level === there >= level) continue;
        const along = (level - here) / (there - here);
        const [across, up] = corners[i].map((from, k) => from + along * (corners[next][k] - from));
        places.push(placeOf(column + across, row + up));
        if (++crossings % 2 === 0) places.push(null);
      }
    }
  }
  sketch.line(places, COLOURS.ink, thickness);
}
