/** The page's handle on the painter, which works in a worker where that is known to be sound. */

import { CHROMIUM } from "../device.js";
import { until, within } from "../dom.js";
import { Painter } from "./painter.js";

const START_MS = 5000;
const CLOCK_READINGS = 10;
const OLDEST_FRAME_MS = 250;

/** @typedef {(method: string, values?: unknown[], transfer?: Transferable[]) => Promise<any>} Call */

export class Easel {
  /** Its times are on the page's clock. @type {import("./painter.js").Report} */
  onReport = () => {};
  /** Resolves with where the painter works. @type {Promise<{thread: "worker" | "page", call: Call}>} */
  opened;

  #offsetMs = 0;

  /** @param {HTMLCanvasElement} canvas @param {import("./dot.js").Palette} palette */
  constructor(canvas, palette) {
    this.opened = this.#open(canvas, palette);
    const tellHidden = () => this.tell("setHidden", document.hidden);
    document.addEventListener("visibilitychange", tellHidden);
    tellHidden();
  }

  /**
   * Call one of the painter's methods. Calls arrive in their order.
   * @template {keyof Painter} K
   * @param {K} method
   * @param {Parameters<Painter[K]>} values
   */
  async tell(method, ...values) {
    await (await this.opened).call(method, values);
  }

  /** @param {HTMLCanvasElement} canvas @param {import("./dot.js").Palette} palette @returns {Easel["opened"]} */
  async #open(canvas, palette) {
    // The log rests on a worker's animation frames being the display's, which is verified only here.
    if (CHROMIUM) {
      await until(() => !document.hidden);
      const worker = new Worker(new URL("painter-worker.js", import.meta.url), { type: "module" });
      const call = this.#connect(worker);
      const offsetMs = await within(START_MS, clockOffsetMs(call).catch(() => undefined));
      if (offsetMs !== undefined) {
        this.#offsetMs = offsetMs;
        const offscreen = canvas.transferControlToOffscreen();
        await call("open", [offscreen, palette], [offscreen]);
        return { thread: "worker", call };
      }
      worker.terminate();
    }
    /** @type {any} */
    const painter = new Painter(canvas, palette, (timeMs, shown) => this.onReport(timeMs, shown));
    return { thread: "page", call: async (method, values = []) => painter[method](...values) };
  }

  /** @param {Worker} worker @returns {Call} */
  #connect(worker) {
    /** @type {Map<number, {resolve: (value: any) => void, reject: (error: Error) => void}>} */
    const waiting = new Map();
    let calls = 0;
    worker.onerror = () => waiting.forEach(({ reject }) => reject(new Error("The painter failed")));
    worker.onmessage = ({ data: { report, id, value, error } }) => {
      if (report) this.onReport(report[0] + this.#offsetMs, report[1]);
      else if (error) waiting.get(id)?.reject(new Error(error));
      else waiting.get(id)?.resolve(value);
      waiting.delete(id);
    };
    return (method, values = [], transfer = []) =>
      new Promise((resolve, reject) => {
        waiting.set(++calls, { resolve, reject });
        worker.postMessage({ id: calls, method, values }, transfer);
      });
  }
}

/**
 * What turns the worker's times into the page's; undefined if its frames are on some other clock.
 * @param {Call} call
 */
async function clockOffsetMs(call) {
  let [leastMs, mostMs, statedMs, ageMs] = [-Infinity, Infinity, 0, Infinity];
  for (let reading = 0; reading < CLOCK_READINGS; reading += 1) {
    const askedMs = performance.now();
    const { nowMs, originMs } = await call("clock");
    mostMs = Math.min(mostMs, performance.now() - nowMs);
    leastMs = Math.max(leastMs, askedMs - nowMs);
    statedMs = originMs - performance.timeOrigin;
    ageMs = Math.min(ageMs, Math.abs(await call("frameAgeMs")));
  }
  // The origins are exact, unless the device slept or its clock was set between the two.
  return ageMs < OLDEST_FRAME_MS ? Math.max(leastMs, Math.min(statedMs, mostMs)) : undefined;
}
