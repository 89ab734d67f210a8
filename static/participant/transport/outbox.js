/** Segments and log entries on their way. Each is kept until the server has stored it. */

import { until } from "../dom.js";
import { forget, keep, leftBehind } from "./shelf.js";

const BATCH_ENTRIES = 100;
const BATCH_CHARACTERS = 100_000;
const REASON_CHARACTERS = 200;

/** @typedef {import("./shelf.js").Item} Item */

export class Outbox {
  /** Bytes of video that are not yet acknowledged. */
  backlogBytes = 0;
  /** This run's segments that the server has stored. */
  acknowledged = 0;

  /** @type {Item[]} */ #entries = [];
  #entryCount = 0;
  #segmentCount = 0;
  #sending = false;
  #socket;
  #session;
  #onLoss;

  /**
   * @param {import("./socket.js").Socket} socket One that has been greeted, so its run is known.
   * @param {string} session
   * @param {() => void} onLoss The server refused a segment for good.
   */
  constructor(socket, session, onLoss) {
    this.#socket = socket;
    this.#session = session;
    this.#onLoss = onLoss;
  }

  drained() {
    return until(() => !this.backlogBytes && !this.#entries.length);
  }

  /** Send what earlier page loads could not. */
  async recover() {
    for (const item of await leftBehind(this.#session)) {
      if (item.kind === "entry") this.#entries.push(item);
      else this.#deliver(item, Promise.resolve(item.value));
    }
    this.#sendEntries();
  }

  /** @param {string} kind @param {object} fields @param {number} [timeMs] */
  log(kind, fields, timeMs = performance.now()) {
    const item = this.#item("entry", ++this.#entryCount, { kind, time_ms: timeMs, ...fields });
    keep(item);
    this.#entries.push(item);
    // After the caller's other entries, so that they travel together.
    setTimeout(() => this.#sendEntries());
  }

  /** @param {string} name @param {Record<string, string | number | boolean>} [data] @param {number} [timeMs] */
  event(name, data = {}, timeMs = performance.now()) {
    this.log("event", { name, data }, timeMs);
  }

  /** An event with its cause. @param {string} name @param {unknown} cause @param {Record<string, number>} [data] */
  failure(name, cause, data = {}) {
    this.event(name, { ...data, reason: String(cause).slice(0, REASON_CHARACTERS) });
  }

  /** @param {(run: number, number: number) => Promise<ArrayBuffer>} pack */
  addSegment(pack) {
    const item = this.#item("segment", this.#segmentCount++, undefined);
    const packed = pack(item.run, item.number);
    packed.then((value) => keep({ ...item, value }));
    this.#deliver(item, packed);
  }

  /** @param {Item["kind"]} kind @param {number} number @param {unknown} value @returns {Item} */
  #item(kind, number, value) {
    return { session: this.#session, kind, run: this.#socket.run, number, value };
  }

  /** @param {Item} item @param {Promise<ArrayBuffer>} packed */
  async #deliver(item, packed) {
    // Counted from now, so that the outbox is not empty while the checksum is being worked out.
    this.backlogBytes += 1;
    const bytes = await packed;
    this.backlogBytes += bytes.byteLength;
    let reply = await this.#socket.request(bytes);
    if (reply.code === "corrupt") reply = await this.#socket.request(bytes);
    if (reply.type === "refused") {
      this.failure("segment_refused", reply.reason, { run: item.run, number: item.number });
      this.#onLoss();
    } else if (item.run === this.#socket.run) this.acknowledged += 1;
    forget(item);
    this.backlogBytes -= bytes.byteLength + 1;
  }

  /** One batch at a time: a later one must never overtake one that has to be sent again. */
  async #sendEntries() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#entries.length) {
      const batch = this.#nextBatch();
      const [{ run, number: first }] = batch;
      await this.#socket.request({ type: "log", run, first, entries: batch.map(({ value }) => value) });
      this.#entries.splice(0, batch.length).forEach(forget);
    }
    this.#sending = false;
  }

  #nextBatch() {
    const [first] = this.#entries;
    const batch = [];
    let characters = 0;
    for (const item of this.#entries.slice(0, BATCH_ENTRIES)) {
      const follows = item.run === first.run && item.number === first.number + batch.length;
      if (!follows || characters > BATCH_CHARACTERS) break;
      characters += JSON.stringify(item.value).length;
      batch.push(item);
    }
    return batch;
  }
}
