/** What disturbs trials: it is logged whenever it happens, and flags the trial that it meets. */

import { sizeKey, stimulusArea } from "./device.js";

const FACE_SHARE = 0.5;
// Longer than any blink.
const FACE_LOST_MS = 600;
const REMEMBERED_TRIALS = 50;

/** @typedef {import("./types.js").Flag} Flag */

export class Watch {
  /** What has happened since `reset`. @type {Set<Flag>} */
  flags = new Set();

  /** Recent trials that need the face. @type {{startMs: number, endMs: number, facelessMs: number}[]} */
  #trials = [];
  #resetMs = 0;
  #size = sizeKey();
  #outbox;

  /** @param {import("./transport/socket.js").Socket} socket @param {import("./transport/outbox.js").Outbox} outbox */
  constructor(socket, outbox) {
    this.#outbox = outbox;
    document.addEventListener("visibilitychange", () => {
      this.#note(document.hidden ? "hidden" : "visible", document.hidden && "hidden");
    });
    document.addEventListener("fullscreenchange", () => {
      const full = Boolean(document.fullscreenElement);
      this.#note(full ? "fullscreen" : "left_fullscreen", !full && "left_fullscreen");
    });
    addEventListener("blur", () => this.#note("unfocused", "unfocused"));
    addEventListener("focus", () => this.#note("focused", false));
    let settling = 0;
    addEventListener("resize", () => {
      if (this.#size !== sizeKey()) this.flags.add("resized");
      // Dragging a window's edge fires on every frame.
      clearTimeout(settling);
      const timeMs = performance.now();
      settling = setTimeout(() => outbox.event("resized", { ...stimulusArea() }, timeMs), 200);
    });
    socket.on("face", ({ first_ms, last_ms, share }) => {
      if (share < FACE_SHARE) this.#faceless(first_ms - socket.offsetMs, last_ms - socket.offsetMs);
    });
  }

  /** Start afresh, for trials laid out on `area`. @param {import("./types.js").Area} area */
  reset(area) {
    this.flags.clear();
    this.#resetMs = performance.now();
    this.#size = sizeKey(area.width_px, area.height_px);
    if (this.#size !== sizeKey()) this.flags.add("resized");
    if (document.hidden) this.flags.add("hidden");
  }

  /** Note a trial that needs the face. The caller sets `endMs` if it ends early. @param {number} startMs @param {number} endMs */
  needsFace(startMs, endMs) {
    const trial = { startMs, endMs, facelessMs: 0 };
    this.#trials = [...this.#trials.slice(-REMEMBERED_TRIALS), trial];
    return trial;
  }

  /** @param {string} name @param {Flag | false} flag */
  #note(name, flag) {
    this.#outbox.event(name);
    if (flag) this.flags.add(flag);
  }

  /** The news comes a segment late, or much later from a busy server. @param {number} fromMs @param {number} toMs */
  #faceless(fromMs, toMs) {
    for (const trial of this.#trials) {
      if (trial.facelessMs >= FACE_LOST_MS) continue;
      trial.facelessMs += Math.max(0, Math.min(toMs, trial.endMs) - Math.max(fromMs, trial.startMs));
      if (trial.facelessMs < FACE_LOST_MS) continue;
      this.#outbox.log("flag", { flag: "face_lost" }, trial.startMs);
      if (trial.startMs >= this.#resetMs) this.flags.add("face_lost");
    }
  }
}
