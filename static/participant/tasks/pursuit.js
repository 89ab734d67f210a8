/** Following one of several moving objects, with live feedback if the study asks for it. */

import { tell } from "../screens.js";
import { easel, sample } from "../stage.js";
import { study, text } from "../study.js";

/** @typedef {import("../types.js").Step<"pursuit">} Step */

/** @param {Step} step */
export function introduce(step) {
  const picture = sample(look(step, step.target));
  return tell("intro", text.pursuit_hint, text.keep_still, { picture, label: text.start });
}

/** @param {import("./showing.js").Showing} showing @param {Step} step */
export async function run(showing, step) {
  const { socket, outbox, recorder } = showing.page;
  const dots = Object.entries(showing.trial.objects)
    .map(([name, path], index) => ({ name, path, ...look(step, index) }))
    .filter(({ role }) => step.show_competitors || role === "target")
    .sort((a, b) => Number(a.role === "target") - Number(b.role === "target"));
  await easel.tell("still", dots);
  await showing.wait(step.cue_ms);
  if (!showing.goesOn) return easel.tell("still", []);

  const cuedMs = performance.now();
  let lit = false;
  if (step.feedback) recorder.awaitedFromMs = cuedMs + study.feedback_from_ms;
  const stopListening = socket.on("selection", (selection) => {
    const decidedMs = selection.decided_ms - socket.offsetMs;
    if (lit || selection.step !== showing.step || decidedMs < cuedMs) return;
    [lit, recorder.awaitedFromMs] = [true, Infinity];
    easel.tell("light", dots.findIndex(({ name }) => name === selection.selected));
    outbox.event("feedback", { object: selection.selected, latency_ms: performance.now() - decidedMs });
  });
  await showing.play(() => ({ moving: true, dots }));
  recorder.awaitedFromMs = Infinity;
  stopListening();
}

/** @param {Step} step @param {number} index */
function look(step, index) {
  const role = /** @type {"target" | "competitor"} */ (index === step.target ? "target" : "competitor");
  return { role, radiusPx: step.radius_px, colour: step.colours[index] };
}
