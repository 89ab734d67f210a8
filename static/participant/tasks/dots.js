/** Calibration and validation: one dot at a time, still or moving. */

import { tell } from "../screens.js";
import { sample } from "../stage.js";
import { text } from "../study.js";

const LOOK = /** @type {const} */ ({ role: "fixation", radiusPx: 15 });

/** @param {import("../types.js").Step} step */
export function introduce(step) {
  return tell("intro", text[`${step.kind}_hint`], text.keep_still, { picture: sample(LOOK), label: text.start });
}

/** @param {import("./showing.js").Showing} showing */
export function run(showing) {
  return showing.play(({ objects: { dot: path } }) => ({ moving: path.length > 2, dots: [{ ...LOOK, path }] }));
}
