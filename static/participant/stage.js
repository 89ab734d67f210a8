/** Where stimuli are shown: dots on a canvas, and anything else above it. */

import { byId, element } from "./dom.js";
import { drawDot } from "./drawing/dot.js";
import { Easel } from "./drawing/easel.js";
import { Frames } from "./drawing/frames.js";
import { study } from "./study.js";

const SAMPLE_PX = { width: 144, height: 88, margin: 16 };
const stage = byId("stage", HTMLElement);
const canvas = byId("dots", HTMLCanvasElement);
const content = byId("content", HTMLElement);
const covered = ["screen", "footer"].map((id) => byId(id, HTMLElement));

const [red, green, blue] = [1, 3, 5].map((at) => parseInt(study.background.slice(at, at + 2), 16));
const dark = 0.299 * red + 0.587 * green + 0.114 * blue < 128;
const palette = { ground: study.background, mark: dark ? "#ffffff" : "#1b2733" };
for (const [name, colour] of Object.entries(palette)) document.body.style.setProperty(`--${name}`, colour);

export const easel = new Easel(canvas, palette);
/** The page's own frames, for whatever is not a dot. */
export const frames = new Frames(() => document.hidden);

/** Get ready for trials laid out on `area`. @param {import("./types.js").Area} area */
export function fitStage(area) {
  Object.assign(canvas.style, { width: `${area.width_px}px`, height: `${area.height_px}px` });
  return easel.tell("fit", area);
}

/** Show the stage, with these on it. @param {Node[]} nodes */
export function present(...nodes) {
  content.replaceChildren(...nodes);
  setStaged(true);
}

export function hideStage() {
  content.replaceChildren();
  setStaged(false);
}

/** For good: a trial that is still running goes on unseen. */
export function removeStage() {
  hideStage();
  stage.remove();
}

/** @param {boolean} staged */
function setStaged(staged) {
  if (stage.hidden !== staged || !stage.isConnected) return;
  stage.hidden = !staged;
  document.body.classList.toggle("staged", staged);
  for (const node of covered) node.hidden = staged;
}

/** A picture of a dot, for its introduction. @param {Omit<import("./drawing/dot.js").Dot, "path">} look */
export function sample(look) {
  const leastPx = 2 * (look.radiusPx + SAMPLE_PX.margin);
  const [width, height] = [Math.max(SAMPLE_PX.width, leastPx), Math.max(SAMPLE_PX.height, leastPx)];
  const ratio = devicePixelRatio;
  const picture = element("canvas", { className: "sample", width: width * ratio, height: height * ratio });
  picture.style.width = `${width}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d"));
  context.scale(ratio, ratio);
  drawDot(context, palette, { ...look, path: [[0, width / 2, height / 2]] }, 0);
  return picture;
}
