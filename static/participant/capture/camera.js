/** The camera, and the time of each of its frames on the page's clock. */

import { CHROMIUM } from "../device.js";
import { byId, within } from "../dom.js";

const START_MS = 15_000;
const FROZEN_MS = 4000;
const RATE_WINDOW_MS = 1000;

export class Camera {
  video = byId("camera", HTMLVideoElement);
  /** @type {MediaStream | null} */
  stream = null;
  /** Which time the browser gives a frame. @type {"capture" | "presentation"} */
  clock = "presentation";
  /** The best frame rate held for a second. */
  fps = 0;
  /** Frames that the browser showed but was too busy to report. */
  missed = 0;
  /** Called for each new frame, while it is the video's current one. @type {(timeMs: number) => void} */
  onFrame = () => {};

  #latestMs = 0;
  #heardMs = 0;
  #presented = 0;
  #callback = 0;
  #inStep = false;
  #window = { startMs: 0, presented: 0 };

  constructor() {
    document.addEventListener("visibilitychange", () => (this.#heardMs = performance.now()));
  }

  /** Unplugged, taken by another program, or frozen. A hidden page gets no frames anyway. */
  get lost() {
    const frozen = !document.hidden && performance.now() - this.#heardMs > FROZEN_MS;
    return !this.stream?.active || frozen;
  }

  /** Resolves with the first frame. Rejects as `getUserMedia` does. */
  async open() {
    this.close();
    const video = { facingMode: "user", width: 1280, height: 720, frameRate: { ideal: 30, max: 30 } };
    this.video.srcObject = this.stream = await navigator.mediaDevices.getUserMedia({ video });
    const first = new Promise((resolve) => this.video.requestVideoFrameCallback(() => resolve(true)));
    if (!(await within(START_MS, this.video.play().then(() => first)))) {
      throw new DOMException("The camera gives no frames", "NotReadableError");
    }
    [this.#heardMs, this.#presented] = [performance.now(), 0];
    this.#listen();
  }

  close() {
    this.video.cancelVideoFrameCallback(this.#callback);
    for (const track of this.stream?.getTracks() ?? []) track.stop();
    this.video.srcObject = this.stream = null;
  }

  #listen() {
    this.#callback = this.video.requestVideoFrameCallback((nowMs, frame) => {
      this.#listen();
      this.#heardMs = performance.now();
      // Some browsers leave the capture time out, or give it on another clock.
      const captureMs = frame.captureTime ?? NaN;
      const captured = Math.abs(captureMs - nowMs) < FROZEN_MS;
      this.clock = captured ? "capture" : "presentation";
      const timeMs = Math.round(1000 * (captured ? captureMs : frame.presentationTime)) / 1000;
      if (!(timeMs > this.#latestMs) || this.#overtaken(frame.mediaTime)) return;
      this.#latestMs = timeMs;
      this.#count(timeMs, frame.presentedFrames);
      this.onFrame(timeMs);
    });
  }

  /**
   * Whether the video already holds a later picture, which must not get this frame's time.
   * The next call reports that one.
   * @param {number} mediaTimeS
   */
  #overtaken(mediaTimeS) {
    if (!CHROMIUM) return false;
    const picture = new VideoFrame(this.video);
    const aheadMs = picture.timestamp / 1000 - mediaTimeS * 1000;
    picture.close();
    // Should the two times ever stop meaning the same, the stream must not stop with them.
    const comparable = this.#inStep;
    this.#inStep = Math.abs(aheadMs) < 1;
    return comparable && aheadMs >= 1;
  }

  /** @param {number} timeMs @param {number} presented */
  #count(timeMs, presented) {
    if (this.#presented) this.missed += Math.max(0, presented - this.#presented - 1);
    const elapsedMs = timeMs - this.#window.startMs;
    if (this.#presented && elapsedMs >= RATE_WINDOW_MS) {
      this.fps = Math.max(this.fps, (1000 * (presented - this.#window.presented)) / elapsedMs);
    }
    if (!this.#presented || elapsedMs >= RATE_WINDOW_MS) this.#window = { startMs: timeMs, presented };
    this.#presented = presented;
  }
}

/**
 * The video's size, no longer than `longestPx`, in even numbers as H.264 requires.
 * @param {HTMLVideoElement} video
 * @param {number} longestPx
 */
export function frameSize({ videoWidth, videoHeight }, longestPx) {
  const scale = Math.min(1, longestPx / Math.max(videoWidth, videoHeight));
  return [videoWidth, videoHeight].map((side) => 2 * Math.floor((side * scale) / 2));
}
