/** The full screen and the wake lock. */

import { sizeKey } from "./device.js";
import { sleep } from "./dom.js";
import { study } from "./study.js";

const SETTLED_MS = 300;
let wanted = study.rules.fullscreen && Boolean(document.fullscreenEnabled);

/** Whether a press of a button is needed to get the full screen. */
export function lacksFullscreen() {
  return wanted && !document.fullscreenElement;
}

/** Call it straight after a press. Resolves when the page has stopped changing size. */
export async function enterFullscreen() {
  if (!lacksFullscreen()) return;
  await document.documentElement.requestFullscreen({ navigationUI: "hide" }).catch(() => {
    wanted = false;
  });
  for (let size = ""; size !== sizeKey(); await sleep(SETTLED_MS)) size = sizeKey();
}

/** Nobody touches the device during trials. The lock is lost whenever the page is hidden. */
export function keepAwake() {
  const lock = () => {
    // A device that is saving power refuses, and the study can run all the same.
    if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
  };
  lock();
  document.addEventListener("visibilitychange", lock);
}
