/** What a dot looks like. */

import { positionAt } from "../../designer/path.js";

const RING = { gapPx: 4, widthPx: 3 };
const GLOW = { rgb: "255, 210, 63", solidPx: 12, fadedPx: 40 };
// A dot that shrinks draws the eye to its very centre, in time for the part that is measured.
const FIXATION = { shrinkMs: 500, shrinkBy: 0.3, holeShare: 0.24 };

/**
 * @typedef {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} Context
 * @typedef {{ground: string, mark: string}} Palette The background, and what stands out on it.
 *
 * @typedef {object} Dot
 * @property {import("../types.js").Path} path
 * @property {number} radiusPx
 * @property {"fixation" | "target" | "competitor"} role
 * @property {string} [colour]
 * @property {boolean} [lit]
 */

/**
 * @param {Context} context
 * @param {Palette} palette
 * @param {Dot} dot
 * @param {number} elapsedMs
 * @returns {[number, number, number, number]} The left, top, right and bottom of what it drew.
 */
export function drawDot(context, { ground, mark }, { path, radiusPx, role, colour = mark, lit }, elapsedMs) {
  const [x, y] = positionAt(path, elapsedMs);
  const circle = (/** @type {number} */ px) => {
    context.beginPath();
    context.arc(x, y, px, 0, 2 * Math.PI);
  };
  const disc = (/** @type {number} */ px, /** @type {string | CanvasGradient} */ fillStyle) => {
    circle(px);
    context.fillStyle = fillStyle;
    context.fill();
  };
  if (lit) {
    const glow = context.createRadialGradient(x, y, radiusPx + GLOW.solidPx, x, y, radiusPx + GLOW.fadedPx);
    for (const [at, alpha] of [[0, 1], [0.03, 0.6], [0.5, 0.2], [1, 0]]) {
      glow.addColorStop(at, `rgba(${GLOW.rgb}, ${alpha})`);
    }
    disc(radiusPx + GLOW.fadedPx, glow);
  }
  if (role === "fixation") radiusPx *= 1 - FIXATION.shrinkBy * Math.min(1, elapsedMs / FIXATION.shrinkMs);
  disc(radiusPx, colour);
  if (role === "fixation") disc(radiusPx * FIXATION.holeShare, ground);
  if (role === "target") {
    circle(radiusPx + RING.gapPx + RING.widthPx / 2);
    Object.assign(context, { strokeStyle: mark, lineWidth: RING.widthPx }).stroke();
  }
  const reachPx = radiusPx + (lit ? GLOW.fadedPx : RING.gapPx + RING.widthPx);
  return [x - reachPx, y - reachPx, x + reachPx, y + reachPx];
}
