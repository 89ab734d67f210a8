/** Drawing by the clock, and noting what was really drawn. For the page and for a worker. */

const HIDDEN_TICK_MS = 250;
const STALLED_MS = 200;

/**
 * @typedef {object} Stimulus
 * @property {number} durationMs
 * @property {(elapsedMs: number, nowMs: number) => void} draw Called in every frame.
 * @property {() => boolean} stopped Interrupts it.
 * @property {() => boolean} [over] Completes it before its time.
 * @property {boolean} [moving] The time of every frame is noted.
 *
 * @typedef {object} Shown
 * @property {number} lastedMs Until the first frame without the stimulus.
 * @property {boolean} completed
 * @property {boolean} stalled
 * @property {{drawn_frames: number, dropped_frames: number, drawn_ms: number[]}} frames
 */

/** The animation frames of the thread that it is made in, on that thread's clock. */
export class Frames {
  #refreshMs = 1000 / 60;
  #hidden;

  /** @param {() => boolean} hidden Whether the page is. */
  constructor(hidden) {
    this.#hidden = hidden;
  }

  /**
   * Resolves inside the next animation frame, so what the caller then changes is in that frame.
   * A hidden page has no frames; its clock ticks on with `drawn` false.
   * @returns {Promise<{timeMs: number, drawn: boolean}>}
   */
  next() {
    return new Promise((resolve) => {
      const frame = requestAnimationFrame((timeMs) => {
        clearInterval(timer);
        resolve({ timeMs, drawn: true });
      });
      const timer = setInterval(() => {
        if (!this.#hidden()) return;
        clearInterval(timer);
        cancelAnimationFrame(frame);
        resolve({ timeMs: performance.now(), drawn: false });
      }, HIDDEN_TICK_MS);
    });
  }

  /** Find the display's refresh interval, by which dropped frames are counted. */
  async measure() {
    /** @type {number[]} */
    const times = [];
    while (times.length < 10) times.push((await this.next()).timeMs);
    const intervals = times.slice(1).map((timeMs, index) => timeMs - times[index]);
    // A busy thread misses frames and never gains any, so a short interval is the true one.
    this.#refreshMs = Math.max(2, Math.min(intervals.sort((a, b) => a - b)[2], 1000 / 30));
  }

  /**
   * Call it inside the frame of `startMs`. It resolves inside the frame that is to be without it.
   * @param {Stimulus} stimulus
   * @param {number} startMs
   * @returns {Promise<Shown>}
   */
  async show({ durationMs, draw, stopped, over, moving }, startMs) {
    const frames = { drawn_frames: 1, dropped_frames: 0, drawn_ms: [0] };
    let stalled = false;
    draw(0, startMs);
    for (let lastMs = startMs; ; ) {
      const { timeMs, drawn } = await this.next();
      if (timeMs <= lastMs) continue;
      frames.dropped_frames += Math.max(0, Math.round((timeMs - lastMs) / this.#refreshMs) - 1);
      stalled ||= timeMs - lastMs > STALLED_MS;
      const elapsedMs = timeMs - startMs;
      // The frame nearest to the planned end is the first without the stimulus.
      const completed = elapsedMs >= durationMs - this.#refreshMs / 2 || Boolean(over?.());
      if (completed || stopped()) return { lastedMs: elapsedMs, completed, stalled, frames };
      draw(elapsedMs, timeMs);
      lastMs = timeMs;
      if (drawn) frames.drawn_frames += 1;
      if (drawn && moving) frames.drawn_ms.push(Math.round(elapsedMs * 10) / 10);
    }
  }
}
