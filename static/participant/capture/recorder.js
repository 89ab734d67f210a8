/** Camera frames in, segments out. Each segment starts on a key frame. */

import { JpegEncoder } from "./jpeg.js";
import { packSegment } from "./segment.js";
import { WebCodecsEncoder } from "./webcodecs.js";

const LIVE_SEGMENT_MS = 250;
// Longer where nobody waits, since a key frame costs as much as ten others.
const SEGMENT_MS = 1000;
// With this much waiting, feedback is too late anyway, and fewer messages help the server.
const LIVE_BACKLOG_BYTES = 300_000;
const SEGMENT_BYTES = 500_000;
const MAX_BYTES_PER_MS = 2_300_000 / 8 / 1000;
const BURST_BYTES = 300_000;
const MAX_BACKLOG_BYTES = 64_000_000;

/** @typedef {import("../types.js").Packet} Packet */

export class Recorder {
  /** @type {import("../types.js").Codec} */
  codec = "mjpeg";
  /** While a selection is awaited, when a frame can first decide it. Segments are then short. */
  awaitedFromMs = Infinity;

  /** @type {import("../types.js").Encoder | null} */ #encoder = null;
  /** @type {Packet[]} */ #packets = [];
  #running = false;
  /** Frames given to the encoder since `start`. */
  #frames = 0;
  #skipped = 0;
  #cameraSize = "";
  #segmentStartMs = -Infinity;
  #segmentEndMs = NaN;
  #previousMs = 0;
  #creditBytes = 0;
  #camera;
  #outbox;

  /** @param {import("./camera.js").Camera} camera @param {import("../transport/outbox.js").Outbox} outbox */
  constructor(camera, outbox) {
    this.#camera = camera;
    this.#outbox = outbox;
    camera.onFrame = (timeMs) => this.#take(timeMs);
    // No frame will come to end the segment, and the page may be about to close.
    document.addEventListener("visibilitychange", () => document.hidden && this.#cut());
  }

  get running() {
    return this.#running;
  }

  /** Start, or carry on. */
  start() {
    if (!this.#running) [this.#frames, this.#skipped, this.#camera.missed] = [0, 0, 0];
    this.#running = true;
  }

  /** Resolves when the last frame is in the outbox. */
  async stop() {
    if (!this.#running) return;
    this.#running = false;
    await this.#encoder?.flush();
    this.#cut();
    this.#outbox.event("filmed", { frames: this.#frames, skipped: this.#skipped, missed: this.#camera.missed });
  }

  /** @param {number} timeMs */
  #take(timeMs) {
    const intervalMs = timeMs - this.#previousMs;
    this.#previousMs = timeMs;
    this.#creditBytes = Math.min(BURST_BYTES, this.#creditBytes + intervalMs * MAX_BYTES_PER_MS);
    if (!this.#running) return;
    const encoder = this.#fittingEncoder();
    if (encoder.busy || this.#creditBytes < 0 || this.#outbox.backlogBytes > MAX_BACKLOG_BYTES) {
      this.#skipped += 1;
      return;
    }
    const timely = timeMs >= this.awaitedFromMs && this.#outbox.backlogBytes < LIVE_BACKLOG_BYTES;
    const lengthMs = timely ? LIVE_SEGMENT_MS : SEGMENT_MS;
    const key = timeMs - this.#segmentStartMs >= lengthMs;
    if (key) this.#segmentStartMs = timeMs;
    // Knowing the last frame in advance saves waiting for the next segment's first.
    if (timeMs + 1.5 * intervalMs - this.#segmentStartMs > lengthMs) {
      [this.#segmentEndMs, this.#segmentStartMs] = [timeMs, -Infinity];
    }
    encoder.encode(timeMs, key);
    this.#frames += 1;
  }

  /** A phone that is turned changes the picture's size, and an encoder can fail at any time. */
  #fittingEncoder() {
    const { video } = this.#camera;
    const size = `${video.videoWidth} ${video.videoHeight}`;
    if (this.#encoder && !this.#encoder.failed && size === this.#cameraSize) return this.#encoder;
    this.#cut();
    if (this.#encoder?.failed) {
      this.#outbox.event("encoder_failed", { codec: this.codec });
      // Browsers take an idle encoder back, so only one that fails while in use is given up.
      if (this.#frames) this.codec = "mjpeg";
    }
    this.#encoder?.close();
    this.#cameraSize = size;
    const output = (/** @type {Packet} */ packet) => this.#collect(packet);
    this.#encoder =
      this.codec === "mjpeg"
        ? new JpegEncoder(video, output)
        : new WebCodecsEncoder(this.codec, video, output);
    return this.#encoder;
  }

  /** @param {Packet} packet */
  #collect(packet) {
    this.#creditBytes -= packet.bytes.length;
    if (packet.key) this.#send();
    // What depends on a key frame that has already left cannot be decoded.
    if (!packet.key && !this.#packets.length) {
      this.#segmentStartMs = -Infinity;
      return;
    }
    this.#packets.push(packet);
    if (Math.abs(packet.timeMs - this.#segmentEndMs) < 0.01) this.#send();
    else if (this.#packets.reduce((sum, { bytes }) => sum + bytes.length, 0) > SEGMENT_BYTES) {
      this.#segmentStartMs = -Infinity;
    }
  }

  #cut() {
    this.#send();
    this.#segmentStartMs = -Infinity;
  }

  #send() {
    if (!this.#encoder || !this.#packets.length) return;
    const packets = this.#packets.splice(0);
    const { codec, width, height } = this.#encoder;
    const header = { live: this.awaitedFromMs < Infinity, codec, width, height };
    this.#outbox.addSegment((run, number) => packSegment({ ...header, run, number }, packets));
  }
}
