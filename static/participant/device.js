/** What kind of device this is, and whether it can take a study. */

/** No other engine has this property. */
export const CHROMIUM = "userAgentData" in navigator;

/** @returns {import("./types.js").DeviceKind} */
export function deviceKind() {
  if (!matchMedia("(pointer: coarse)").matches) return "computer";
  return Math.min(screen.width, screen.height) < 600 ? "phone" : "tablet";
}

export function describeDevice() {
  return {
    kind: deviceKind(),
    user_agent: navigator.userAgent.slice(0, 400),
    screen_width_px: screen.width,
    screen_height_px: screen.height,
    pixel_ratio: devicePixelRatio,
  };
}

/**
 * Why the device is of no use, or "" if it will do. The camera is not opened.
 * @param {import("./types.js").Rules} rules
 */
export async function unfitReason(rules) {
  if (!isSecureContext) return "insecure";
  const recent = "requestVideoFrameCallback" in HTMLVideoElement.prototype && CSS.supports("height", "1dvh");
  if (!recent || !navigator.mediaDevices || !("OffscreenCanvas" in window)) return "browser";
  if (!rules.allowed.includes(deviceKind())) return "kind";
  if (Math.max(screen.width, screen.height) < rules.min_screen_px) return "screen";
  // Before permission a browser may list no devices at all, which says nothing about cameras.
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.length && !devices.some(({ kind }) => kind === "videoinput") ? "no_camera" : "";
}

/** A size in a form that can be compared: the page's, unless one is given. */
export function sizeKey(width = innerWidth, height = innerHeight) {
  return `${width} ${height}`;
}

/** The stimulus area, which is the whole page, and where it lies. @returns {import("./types.js").Area} */
export function stimulusArea() {
  const [width, height] = [innerWidth, innerHeight];
  const fullscreen = Boolean(document.fullscreenElement);
  const handheld = deviceKind() !== "computer";
  let [screenWidth, screenHeight] = fullscreen ? [width, height] : [screen.width, screen.height];
  // An iPhone reports its screen upright however it is held.
  if (handheld && screenWidth > screenHeight !== width > height) {
    [screenWidth, screenHeight] = [screenHeight, screenWidth];
  }
  const monitor = /** @type {{availLeft?: number}} */ (screen);
  const left = screenX - (monitor.availLeft ?? 0) + (outerWidth - width) / 2;
  const top = screenY + outerHeight - height;
  const turn = handheld ? Math.round(screen.orientation.angle / 90) : 0;
  return {
    width_px: width,
    height_px: height,
    left_px: Math.max(0, Math.min(left, screenWidth - width)),
    top_px: Math.max(0, Math.min(top, screenHeight - height)),
    screen_width_px: screenWidth,
    screen_height_px: screenHeight,
    pixel_ratio: devicePixelRatio,
    camera_side: ["top", "left", "bottom", "right"].at(turn % 4) ?? "top",
    fullscreen,
  };
}
