/** A filmed step: getting ready, showing it, and showing it again after a disturbance. */

import { stimulusArea } from "../device.js";
import { enterFullscreen, lacksFullscreen } from "../display.js";
import { sleep, until, within } from "../dom.js";
import { showWaiting, tell } from "../screens.js";
import { checkCamera, openCamera } from "../setup/camera-check.js";
import { fitStage, frames, present } from "../stage.js";
import { study, text } from "../study.js";
import * as attention from "./attention.js";
import * as dots from "./dots.js";
import * as prompted from "./prompted.js";
import * as pursuit from "./pursuit.js";
import { Showing } from "./showing.js";

const GAP_MS = 400;
// The video runs behind the stimulus, so the camera goes on a little after it.
const TAIL_MS = 400;
const MAX_REPEATS = 2;
const UNNOTICED_WAIT_MS = 1500;
const BACKLOG_BYTES = { pause: 12_000_000, resume: 2_000_000 };

/**
 * @typedef {import("../types.js").Step} Step
 * @typedef {import("../types.js").Area} Area
 *
 * @typedef {object} Task
 * @property {(step: any) => Promise<void>} [introduce] Before the first of a row of its steps.
 * @property {(step: any) => Promise<attention.Loaded>} [load]
 * @property {(showing: Showing, step: any, loaded: any) => Promise<void>} run
 */

/** A new kind of trial is a module and a line here. @type {Record<string, Task>} */
const TASKS = { calibration: dots, validation: dots, pursuit, eye_contact: prompted, attention };

export class Filming {
  /** Paths and files, fetched a step ahead. @type {Map<string, Promise<any>>} */
  #fetched = new Map();
  /** @type {Task | undefined} */
  #introduced;
  #page;

  /** @param {import("../main.js").Page} page */
  constructor(page) {
    this.#page = page;
  }

  /** Stop the camera's stream before anything that is not a trial. */
  async pause() {
    const { recorder } = this.#page;
    this.#introduced = undefined;
    if (!recorder.running) return;
    await sleep(TAIL_MS);
    await recorder.stop();
  }

  /** Show every trial of a step to its end. @param {number} index */
  async run(index) {
    const step = study.steps[index];
    const task = TASKS[step.kind];
    this.#prefetch(index);
    if (task !== this.#introduced && task.introduce) {
      await this.pause();
      await task.introduce(step);
      await enterFullscreen();
    }
    const loaded = await this.#load(index);
    let part = 0;
    for (let repeats = 0; ; repeats += 1) {
      const showing = await this.#prepare(index, part, repeats);
      if (showing.goesOn) await task.run(showing, step, loaded);
      if (showing.part === showing.trials.length) break;
      // Dots that were laid out for another size do not belong with those still to come.
      part = showing.disturbance === "resized" ? 0 : showing.part;
      await this.#recover(showing.disturbance, text.paused_repeat);
    }
    this.#introduced = task;
    if (loaded) URL.revokeObjectURL(loaded.src);
    for (const key of this.#fetched.keys()) if (parseInt(key) <= index) this.#fetched.delete(key);
  }

  /** @param {number} index @param {number} part @param {number} repeats */
  async #prepare(index, part, repeats) {
    const page = this.#page;
    await this.#clearTheWay();
    present();
    const area = stimulusArea();
    const { trials } = await this.#patiently(this.#trials(index, area));
    present();
    this.#prefetch(index + 1);
    await fitStage(area);
    if (!page.recorder.running) await frames.measure();
    page.recorder.start();
    page.watch.reset(area);
    const gaze = trials[0].task !== "eye_contact";
    const repeatable = gaze && study.rules.on_interruption === "repeat" && repeats < MAX_REPEATS;
    const showing = new Showing(page, { step: index, part, trials, area, repeatable });
    await showing.wait(GAP_MS);
    return showing;
  }

  /** Put right whatever would spoil the next trial. */
  async #clearTheWay() {
    const { outbox, socket, camera, watch, recorder } = this.#page;
    if (outbox.backlogBytes > BACKLOG_BYTES.pause || socket.state === "storage") {
      await this.pause();
      showWaiting("catching-up", text.paused_heading, text.catching_up);
      await until(() => outbox.backlogBytes < BACKLOG_BYTES.resume && socket.state === "online");
    }
    if (camera.lost) await this.#recover("camera_lost");
    else if (document.hidden) await this.#recover("hidden");
    else if (recorder.running && watch.flags.has("face_lost") && study.rules.on_interruption === "repeat") {
      await this.#recover("face_lost");
    }
    if (lacksFullscreen()) {
      await this.pause();
      await tell("ready", text.ready_heading, text.ready_fullscreen, { label: text.start });
      await enterFullscreen();
    }
  }

  /** @param {import("../types.js").Flag | undefined} disturbance @param {string} [consequence] */
  async #recover(disturbance, consequence = "") {
    await this.pause();
    const words = (/** @type {string} */ key) => `${text[key]} ${consequence}`.trim();
    if (disturbance === "camera_lost") {
      await openCamera(this.#page, words("camera_lost"), false);
      await checkCamera(this.#page);
    } else if (disturbance === "face_lost") {
      await checkCamera(this.#page, text.paused_heading, words("paused_face"));
    } else await tell("paused", text.paused_heading, words(`paused_${disturbance}`));
    await enterFullscreen();
  }

  /** The step's file, if it has one. A failure is shown, and never skipped. @param {number} index */
  async #load(index) {
    for (;;) {
      try {
        return await this.#patiently(this.#file(index));
      } catch (error) {
        this.#fetched.delete(`${index}`);
        this.#page.outbox.failure("media_failed", error, { step: index });
        await this.pause();
        await tell("media-failed", text.paused_heading, text.media_failed, { label: text.try_again });
      }
    }
  }

  /** Wait on the blank stage for a moment, and then on a screen that says why. @template T @param {Promise<T>} promise */
  async #patiently(promise) {
    if (!(await within(UNNOTICED_WAIT_MS, promise.then(() => true)))) {
      await this.pause();
      showWaiting("loading", text.loading);
    }
    return promise;
  }

  /** @param {number} index */
  #prefetch(index) {
    if (!TASKS[study.steps[index]?.kind]) return;
    // Whoever needs them later meets any failure.
    Promise.allSettled([this.#trials(index, stimulusArea()), this.#file(index)]);
  }

  /** @param {number} step @param {Area} area @returns {Promise<{trials: import("../types.js").Trial[]}>} */
  #trials(step, { width_px, height_px }) {
    const ask = () => this.#page.socket.ask({ type: "trials", step, width_px, height_px });
    return this.#once(`${step} ${width_px} ${height_px}`, ask);
  }

  /** @param {number} index @returns {Promise<attention.Loaded | undefined>} */
  #file(index) {
    const step = study.steps[index];
    return this.#once(`${index}`, async () => TASKS[step.kind].load?.(step));
  }

  /** @param {string} key Starts with the step's index. @param {() => Promise<any>} fetch */
  #once(key, fetch) {
    const promise = this.#fetched.get(key) ?? fetch();
    this.#fetched.set(key, promise);
    return promise;
  }
}
