// The event stream. Pages read afresh after each event, so a new connection needs no event id.
// It is read with `fetch`, as an EventSource can neither bear the token nor see a silence.

import { abandonReads, fetchApi, query } from "./api.js";

const RETRY_MS = 2000;
const SILENCE_MS = 12_000; // Two of the server's pulses, and some slack.
const badge = document.querySelector("#live");

export class Live {
  /** The offset that reads must reflect. */
  offset = null;
  #pool;
  #connection;
  #timer;

  /** `onEvent` gets each event, or null on connecting. `onInput` is called when any pool may have changed. */
  constructor(onEvent, onInput) {
    Object.assign(this, { onEvent, onInput });
    // A browser allows a server six connections, which tabs in the background must not use up.
    document.addEventListener("visibilitychange", () => this.#connect());
    addEventListener("token", () => this.#connect());
  }

  follow(pool) {
    if (this.#connection && pool === this.#pool) return;
    this.#pool = pool;
    this.#connect();
  }

  #after(delay, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }

  async #connect() {
    clearTimeout(this.#timer);
    this.#connection?.abort();
    this.offset = null;
    const connection = (this.#connection = new AbortController());
    if (document.hidden) return;
    const expectMore = () => this.#after(SILENCE_MS, () => {
      connection.abort();
      abandonReads();
    });
    expectMore();
    const reply = await fetchApi(`/api/stream${query({ pool: this.#pool, pulse: true })}`, { signal: connection.signal }).catch(() => null);
    if (reply?.ok) await this.#listen(reply, expectMore).catch(() => null);
    if (connection !== this.#connection) return;
    show("off", { 401: "Locked", 503: "Delayed" }[reply?.status] ?? "Offline");
    this.#after(RETRY_MS, () => this.#connect());
  }

  async #listen(reply, onHeard) {
    this.onEvent(null);
    let inputs;
    for await (const { event, data } of messages(reply)) {
      onHeard();
      if (!data) continue;
      const content = JSON.parse(data);
      if (event === "pulse") {
        show(content.following ? "on" : "off", content.following ? "Live" : "Delayed");
        if (inputs !== (inputs = content.inputs)) this.onInput();
      } else {
        if (this.#pool) this.offset = Math.max(this.offset, content.offset);
        this.onEvent(content);
      }
    }
  }
}

async function* messages(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const whole = (rest + part.value).split("\n\n");
    rest = whole.pop();
    yield* whole.map((message) => Object.fromEntries(message.split("\n").map((line) => line.split(/: (.*)/s, 2))));
  }
}

function show(state, text) {
  badge.dataset.state = state;
  if (badge.textContent !== text) badge.textContent = text;
}
