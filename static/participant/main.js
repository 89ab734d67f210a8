/** A session from the camera check to the last acknowledgement. */

import { Camera } from "./capture/camera.js";
import { Recorder } from "./capture/recorder.js";
import { keepAwake } from "./display.js";
import { sleep, until, within } from "./dom.js";
import { announce, showEnd, showProgress, showWaiting } from "./screens.js";
import { checkCamera, openCamera } from "./setup/camera-check.js";
import { measureScreen } from "./setup/card.js";
import { easel } from "./stage.js";
import { study, text } from "./study.js";
import { Filming } from "./tasks/filming.js";
import { ask, instruct, rest } from "./tasks/pages.js";
import { validate } from "./tasks/validation.js";
import { Outbox } from "./transport/outbox.js";
import { Socket } from "./transport/socket.js";
import { Watch } from "./watch.js";

/**
 * @typedef {object} Page The parts that live as long as the page.
 * @property {Socket} socket
 * @property {Outbox} outbox
 * @property {Camera} camera
 * @property {Recorder} recorder
 * @property {Watch} watch
 *
 * @typedef {import("./types.js").Position} Position
 */

const camera = new Camera();
const address = new URL("socket", location.href.replace(/^http/, "ws"));
const socket = new Socket(address.href, showConnection, stop);
let lossNoted = false;
let leaving = false;

/** @param {import("./transport/socket.js").State} state */
function showConnection(state) {
  const online = lossNoted ? text.segment_lost : "";
  announce({ online, offline: text.offline, storage: text.storage_full }[state]);
}

async function noteLoss() {
  lossNoted = true;
  showConnection(socket.state);
  await sleep(60_000);
  lossNoted = false;
}

/** @param {string} code */
function stop(code) {
  if (code === "over") return leave();
  const words = { superseded: text.other_tab, limit: text.limit_reached }[code] ?? text.session_over;
  end(text.stopped_heading, words);
}

/** @param {string} heading @param {string} words */
function end(heading, words) {
  leaving = true;
  showEnd(heading, words);
  camera.close();
}

/** The server decides what comes next, so a completion code can only follow a stored session. */
function leave() {
  leaving = true;
  socket.close();
  camera.close();
  location.reload();
}

/** @param {Page} page @param {Position} position @returns {Promise<string>} A reason to screen out, or "". */
async function setUp(page, position) {
  const fresh = !position.has_trials;
  if (!(await openCamera(page, text.camera_intro, fresh))) return "gave_up";
  const { videoWidth, videoHeight } = camera.video;
  if (fresh && Math.min(videoWidth, videoHeight) < study.rules.min_camera_px) return "camera";
  await checkCamera(page);
  // After the check, since more light is what speeds a camera up.
  await within(3000, until(() => camera.fps >= study.rules.min_fps));
  if (fresh && Math.round(camera.fps) < study.rules.min_fps) return "camera";
  if (fresh && study.rules.measure_screen && !position.screen_measured) await measureScreen(page);
  return "";
}

/** @param {Page} page @param {Position} position */
async function runSteps(page, position) {
  const filming = new Filming(page);
  const totalMs = study.steps.reduce((sum, step) => sum + step.duration_ms, 1);
  let doneMs = 0;
  for (const [index, step] of study.steps.entries()) {
    showProgress(doneMs / totalMs);
    doneMs += step.duration_ms;
    if (index < position.step) continue;
    if (["instructions", "break", "questions"].includes(step.kind)) await filming.pause();
    if (step.kind === "instructions") await instruct(step);
    else if (step.kind === "break") await rest(step);
    else if (step.kind === "questions") page.outbox.log("answers", { step: index, values: await ask(step) });
    else if (step.kind === "validation") await validate(page, filming, index, step, position.retries[index] ?? 0);
    else await filming.run(index);
    page.outbox.log("done", { step: index });
  }
  await filming.pause();
  showProgress(1);
}

/** @param {Page} page */
async function takePart(page) {
  const { outbox } = page;
  await outbox.recover();
  await outbox.drained();
  /** @type {Position} */
  const position = await socket.ask({ type: "position" });
  if (position.step < study.steps.length) {
    const reason = await setUp(page, position);
    if (reason) {
      await outbox.drained();
      return socket.ask({ type: "screen_out", reason });
    }
    keepAwake();
    outbox.event("painter", { thread: (await easel.opened).thread });
    await runSteps(page, position);
  }
  camera.close();
  showWaiting("sending", text.sending_heading, text.sending);
  await outbox.drained();
  return socket.ask({ type: "finish", segments: outbox.acknowledged });
}

await until(() => socket.run);
const outbox = new Outbox(socket, study.key, noteLoss);
const recorder = new Recorder(camera, outbox);
addEventListener("beforeunload", (event) => {
  if (!leaving && (recorder.running || outbox.backlogBytes)) event.preventDefault();
});
try {
  await takePart({ socket, outbox, camera, recorder, watch: new Watch(socket, outbox) });
  leave();
} catch (error) {
  outbox.failure("page_error", error);
  end(text.error_heading, text.error);
  throw error;
}
