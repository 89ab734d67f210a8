/** Showing a step's trials by the clock, and logging what was really drawn. */

import { easel, frames, present } from "../stage.js";

const CHECK_MS = 50;
/** @type {Flag[]} */
const WORTH_REPEATING = ["hidden", "resized", "face_lost"];

/**
 * @typedef {import("../types.js").Flag} Flag
 * @typedef {import("../drawing/frames.js").Stimulus} Stimulus
 */

/** One go at a step. It ends when the last trial has been shown or something disturbs one. */
export class Showing {
  /** What stopped it. @type {Flag | undefined} */
  disturbance;
  /** The running trial, if it needs the face. @type {{endMs: number} | null} */
  #watched = null;
  #repeatable;

  /**
   * @param {import("../main.js").Page} page
   * @param {object} what
   * @param {number} what.step
   * @param {number} what.part The trial to start from.
   * @param {import("../types.js").Trial[]} what.trials
   * @param {import("../types.js").Area} what.area
   * @param {boolean} what.repeatable
   */
  constructor(page, { step, part, trials, area, repeatable }) {
    this.page = page;
    this.step = step;
    this.part = part;
    this.trials = trials;
    this.area = area;
    this.#repeatable = repeatable;
  }

  get trial() {
    return this.trials[this.part];
  }

  /** Whether there is a trial to show next. */
  get goesOn() {
    return this.part < this.trials.length && !this.#disturbed();
  }

  /** Leave the stage as it is for a while, outside any trial. @param {number} durationMs */
  async wait(durationMs) {
    const { timeMs: startMs } = await frames.next();
    while (!this.#disturbed() && (await frames.next()).timeMs - startMs < durationMs);
  }

  /**
   * Show the next trial with elements, and leave the stage empty.
   * @param {Pick<Stimulus, "draw" | "over"> & {mediaBox?: number[]}} stimulus
   */
  async show({ mediaBox, ...stimulus }) {
    const { timeMs: startMs } = await frames.next();
    this.#begin(startMs, mediaBox);
    const stopped = () => this.#disturbed();
    const shown = await frames.show({ ...stimulus, durationMs: this.trial.duration_ms, stopped }, startMs);
    present();
    this.#end(startMs + shown.lastedMs, shown);
  }

  /**
   * Have the painter show the remaining trials. It goes from one to the next by itself.
   * @param {(trial: import("../types.js").Trial) => Omit<import("../drawing/painter.js").Scene, "durationMs">} scene
   */
  async play(scene) {
    const scenes = this.trials.slice(this.part).map((trial) => ({ durationMs: trial.duration_ms, ...scene(trial) }));
    easel.onReport = (timeMs, shown) => {
      if (!shown) this.#begin(timeMs);
      // The next trial may have begun before the painter hears of this, and does not count.
      else if (!this.#end(timeMs, shown)) easel.onReport = () => {};
    };
    const checking = setInterval(() => this.#disturbed() && easel.tell("stop"), CHECK_MS);
    await easel.tell("play", scenes).finally(() => clearInterval(checking));
  }

  /** @param {number} startMs @param {number[]} [media_box] */
  #begin(startMs, media_box) {
    const { outbox, watch } = this.page;
    const { step, part, area, trial } = this;
    this.#watched = trial.task === "eye_contact" ? null : watch.needsFace(startMs, startMs + trial.duration_ms);
    outbox.log("begin", { step, part, area, media_box }, startMs);
  }

  /** @param {number} endMs @param {import("../drawing/frames.js").Shown} shown @returns {boolean} Whether it counts. */
  #end(endMs, shown) {
    const { outbox, watch } = this.page;
    if (this.#watched) this.#watched.endMs = endMs;
    const completed = shown.completed && !this.#disturbed();
    const outcome = completed ? "completed" : "interrupted";
    // The watch logs a lost face itself, on the trials that it was lost in.
    const flags = [...watch.flags].filter((flag) => flag !== "face_lost");
    if (shown.stalled) flags.push("stalled");
    outbox.log("end", { step: this.step, part: this.part, outcome, flags, ...shown.frames }, endMs);
    if (completed) this.part += 1;
    return completed;
  }

  #disturbed() {
    const { flags } = this.page.watch;
    if (this.page.camera.lost) flags.add((this.disturbance = "camera_lost"));
    else if (this.#repeatable) this.disturbance ??= WORTH_REPEATING.find((flag) => flags.has(flag));
    return Boolean(this.disturbance);
  }
}
