/** A painter with a thread to itself. Each message is a call, and is answered. */

import { Painter } from "./painter.js";

/** @type {any} */
let target = {
  clock: () => ({ nowMs: performance.now(), originMs: performance.timeOrigin }),
  frameAgeMs: () => new Promise((resolve) => requestAnimationFrame((ms) => resolve(performance.now() - ms))),
  /** @param {OffscreenCanvas} canvas @param {import("./dot.js").Palette} palette */
  open(canvas, palette) {
    target = new Painter(canvas, palette, (...report) => postMessage({ report }));
  },
};

// Answers share one channel with the reports, so none overtakes them.
onmessage = async ({ data: { id, method, values } }) => {
  try {
    postMessage({ id, value: await target[method](...values) });
  } catch (error) {
    postMessage({ id, error: String(error) });
  }
};
