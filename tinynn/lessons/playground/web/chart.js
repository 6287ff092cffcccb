// Drawing on a canvas: sharp on any screen, and in sizes that follow the page's text.

import { rounded, roundedUp } from "./format.js";

const pageStyle = getComputedStyle(document.documentElement);
const FONT_FAMILY = pageStyle.fontFamily;
export const COLOURS = Object.fromEntries(
  ["blue", "orange", "accent", "ink", "muted", "rule"].map((name) => [
    name,
    pageStyle.getPropertyValue(`--${name}`).trim(),
  ]),
);

/** A cleared canvas. Places are in CSS pixels, and sizes in units of the page's text, `em`. */
export class Sketch {
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.em = parseFloat(pageStyle.fontSize);
    const [wide, high] = [this.width, this.height].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== wide || canvas.height !== high)
      [canvas.width, canvas.height] = [wide, high];
    this.pen = canvas.getContext("2d");
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, this.width, this.height);
    this.pen.lineJoin = this.pen.lineCap = "round";
  }

  /** A line through the places. It has a gap wherever one is null or not finite. */
  line(places, colour, width = 0.15, dashed = false) {
    const { pen, em } = this;
    pen.beginPath();
    let joined = false;
    for (const place of places) {
      const drawable = Boolean(place?.every(Number.isFinite));
      if (drawable && joined) pen.lineTo(...place);
      else if (drawable) pen.moveTo(...place);
      joined = drawable;
    }
    pen.strokeStyle = colour;
    pen.lineWidth = width * em;
    pen.setLineDash(dashed ? [0.4 * em, 0.35 * em] : []);
    pen.stroke();
    pen.setLineDash([]);
  }

  arrow(from, to, colour) {
    this.line([from, to], colour, 0.12);
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const length = Math.min(0.55 * this.em, Math.hypot(dx, dy));
    const barb = (turn) => {
      const angle = Math.atan2(dy, dx) + turn;
      return [to[0] - length * Math.cos(angle), to[1] - length * Math.sin(angle)];
    };
    this.line([barb(0.45), to, barb(-0.45)], colour, 0.12);
  }

  marker([x, y], radius, fill, { square = false, edge = COLOURS.ink, edgeWidth = 0.07 } = {}) {
    const { pen, em } = this;
    const r = radius * em;
    pen.beginPath();
    if (square) pen.rect(x - 0.9 * r, y - 0.9 * r, 1.8 * r, 1.8 * r);
    else pen.arc(x, y, r, 0, 2 * Math.PI);
    pen.fillStyle = fill;
    pen.strokeStyle = edge;
    pen.lineWidth = edgeWidth * em;
    pen.fill();
    pen.stroke();
  }

  textWidth(text, size = 0.85, bold = false) {
    this.pen.font = `${bold ? 600 : 400} ${size * this.em}px ${FONT_FAMILY}`;
    return this.pen.measureText(text).width;
  }

  /** Text, moved or narrowed to stay on the canvas. A plate keeps it readable over lines. */
  text(text, [x, y], { align = "center", colour = COLOURS.muted, size = 0.85, bold, plate } = {}) {
    const { pen } = this;
    const width = Math.min(this.textWidth(text, size, bold), this.width - 2);
    const wanted = x - width * { left: 0, center: 0.5, right: 1 }[align];
    const left = Math.max(1, Math.min(wanted, this.width - width - 1));
    pen.textBaseline = "middle";
    if (plate) {
      const [margin, half] = [0.15 * this.em, 0.55 * size * this.em];
      pen.fillStyle = "#ffffffeb";
      pen.beginPath();
      pen.roundRect(left - margin, y - half, width + 2 * margin, 2 * half, 2 * margin);
      pen.fill();
    }
    pen.fillStyle = colour;
    pen.fillText(text, left, y, width);
  }
}

/** About `count` round values within a range, as [value, label] pairs. */
export function ticksFor([low, high], count, least = 0) {
  const gap = Math.max(least, roundedUp((high - low) / Math.max(count, 2)));
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => {
    const value = (first + i) * gap;
    return [value, rounded(value, 12)];
  });
}

/** A Sketch with a frame, in which `at` places values. Without labels it has no axes. */
export class Chart extends Sketch {
  constructor(canvas, { x, y, xLabel, yLabel, yTicks, wholeX = false }) {
    super(canvas);
    const { em } = this;
    [this.x, this.y] = [x, y];
    [this.left, this.right] = [0.4 * em, this.width - 0.4 * em];
    [this.top, this.bottom] = [0.5 * em, this.height - 0.5 * em];
    if (xLabel === undefined) return;

    this.bottom = this.height - 2.2 * em;
    const up = (yTicks ?? ticksFor)(y, (this.bottom - this.top) / (2.2 * em));
    const widest = Math.max(1.6 * em, ...up.map(([, label]) => this.textWidth(label)));
    this.left = widest + (yLabel ? 1.6 : 0.5) * em;
    const room = Math.max(...ticksFor(x, 5).map(([, label]) => this.textWidth(label))) + 1.4 * em;
    const across = ticksFor(x, Math.min(8, (this.right - this.left) / room), wholeX ? 1 : 0);
    this.#drawAxes(across, up, xLabel, yLabel);
  }

  /** Where a pair of values lies. Far-off ones are drawn nearer, as a canvas cannot reach them. */
  at(x, y) {
    const share = (value, [low, high]) =>
      Math.max(-1e4, Math.min((value - low) / (high - low), 1e4));
    return [
      this.left + share(x, this.x) * (this.right - this.left),
      this.bottom - share(y, this.y) * (this.bottom - this.top),
    ];
  }

  /** The values at a place, or null outside the frame. */
  valuesAt([x, y]) {
    const shares = [
      (x - this.left) / (this.right - this.left),
      (this.bottom - y) / (this.bottom - this.top),
    ];
    if (shares.some((share) => share < 0 || share > 1)) return null;
    return [this.x, this.y].map(([low, high], i) => low + shares[i] * (high - low));
  }

  get frame() {
    return [this.left, this.top, this.right - this.left, this.bottom - this.top];
  }

  /** Calls `draw`, and keeps what it draws within the frame. */
  inside(draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(...this.frame);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  #drawAxes(across, up, xLabel, yLabel) {
    const { em, pen, left, right, top, bottom } = this;
    for (const [value, label] of across) {
      const [x] = this.at(value, 0);
      this.line(
        [
          [x, top],
          [x, bottom],
        ],
        "#edf0f3",
        0.07,
      );
      this.text(label, [x, bottom + 0.7 * em]);
    }
    for (const [value, label] of up) {
      const [, y] = this.at(0, value);
      this.line(
        [
          [left, y],
          [right, y],
        ],
        "#edf0f3",
        0.07,
      );
      this.text(label, [left - 0.3 * em, y], { align: "right" });
    }
    this.line(
      [
        [left, top],
        [left, bottom],
        [right, bottom],
      ],
      COLOURS.muted,
      0.07,
    );
    this.text(xLabel, [(left + right) / 2, bottom + 1.65 * em], { colour: COLOURS.ink });
    if (!yLabel) return;
    pen.save();
    pen.translate(0.55 * em, (top + bottom + this.textWidth(yLabel)) / 2);
    pen.rotate(-Math.PI / 2);
    this.text(yLabel, [0, 0], { align: "left", colour: COLOURS.ink });
    pen.restore();
  }
}
