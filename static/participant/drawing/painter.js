/** Dots on a canvas. It needs no document, so it runs in a worker as well as in the page. */

import { drawDot } from "./dot.js";
import { Frames } from "./frames.js";

/**
 * @typedef {import("./dot.js").Dot} Dot
 * @typedef {{durationMs: number, moving: boolean, dots: Dot[]}} Scene One trial. The last dot is on top.
 * @typedef {(timeMs: number, shown?: import("./frames.js").Shown) => void} Report
 *   A scene has begun or, with `shown`, ended.
 */

export class Painter {
  #hidden = false;
  #stopped = false;
  #frames = new Frames(() => this.#hidden);
  #measured = Promise.resolve();
  #area = { width_px: 1, height_px: 1 };
  /** @type {Dot[]} */
  #dots = [];
  /** What the last frame drew on. @type {ReturnType<typeof drawDot>[]} */
  #boxes = [];
  #context;
  #palette;
  #report;

  /** @param {HTMLCanvasElement | OffscreenCanvas} canvas @param {import("./dot.js").Palette} palette @param {Report} report */
  constructor(canvas, palette, report) {
    this.#context = /** @type {import("./dot.js").Context} */ (canvas.getContext("2d", { alpha: false }));
    this.#palette = palette;
    this.#report = report;
    // A canvas comes back black after the graphics driver has been reset.
    canvas.addEventListener("contextrestored", () => this.#invalidate());
    this.#invalidate();
    this.still([]);
  }

  /** Get ready for trials laid out on `area`. @param {import("../types.js").Area} area */
  fit(area) {
    this.#area = area;
    const { canvas } = this.#context;
    const [width, height] = [area.width_px, area.height_px].map((px) => Math.round(px * area.pixel_ratio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.#invalidate();
    this.still([]);
    this.#measured = this.#frames.measure();
  }

  /** Show these, where their paths start. @param {Dot[]} dots */
  still(dots) {
    this.#dots = dots;
    this.#paint(0);
  }

  /** Each scene begins in the frame in which the one before ends. @param {Scene[]} scenes */
  async play(scenes) {
    this.#stopped = false;
    await this.#measured;
    let { timeMs } = await this.#frames.next();
    for (const { dots, ...timing } of scenes) {
      if (this.#stopped) break;
      this.#dots = dots;
      this.#report(timeMs);
      const draw = (/** @type {number} */ elapsedMs) => this.#paint(elapsedMs);
      const shown = await this.#frames.show({ ...timing, draw, stopped: () => this.#stopped }, timeMs);
      timeMs += shown.lastedMs;
      this.#report(timeMs, shown);
    }
    this.still([]);
  }

  stop() {
    this.#stopped = true;
  }

  /** Make a dot of the running scene glow. @param {number} index */
  light(index) {
    if (this.#dots[index]) this.#dots[index].lit = true;
  }

  /** @param {boolean} hidden Whether the page is, which a worker cannot see. */
  setHidden(hidden) {
    this.#hidden = hidden;
  }

  /** Have the next frame paint all of the ground. */
  #invalidate() {
    this.#boxes = [[0, 0, this.#area.width_px, this.#area.height_px]];
  }

  /** Only where dots were and are: without a GPU, a large screen is too slow to fill. @param {number} elapsedMs */
  #paint(elapsedMs) {
    const context = this.#context;
    const [across, down] = [context.canvas.width / this.#area.width_px, context.canvas.height / this.#area.height_px];
    context.resetTransform();
    context.fillStyle = this.#palette.ground;
    // In whole pixels of the device, or the blended edges would leave a faint trail.
    for (const [left, top, right, bottom] of this.#boxes) {
      const [x, y] = [Math.floor(left * across) - 1, Math.floor(top * down) - 1];
      context.fillRect(x, y, Math.ceil(right * across) + 1 - x, Math.ceil(bottom * down) + 1 - y);
    }
    context.scale(across, down);
    this.#boxes = this.#dots.map((dot) => drawDot(context, this.#palette, dot, elapsedMs));
  }
}
