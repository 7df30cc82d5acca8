// Talking to the server.

const JOB_POLL_MS = 200;
let [reads, asking] = [new AbortController(), null];

export class Problem extends Error {
  constructor(status, { error, rejected = [] }) {
    super(error);
    Object.assign(this, { status, rejected });
  }
}

/** A list gives its parameter once for each item. */
export function query(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const given = pairs.filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** As `fetch`, with the token if there is one. */
export function fetchApi(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Ratings-Client": "dashboard", ...options.headers };
  // A header holds bytes, and `fetch` throws on a character past Latin-1.
  if (token) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  return fetch(path, { ...options, headers });
}

/** Asks for the token when the server wants it, unless `quietly`. */
async function request(path, options, quietly) {
  const token = sessionStorage.getItem("token");
  const unreachable = () => {
    throw new Problem(0, { error: "The server cannot be reached." });
  };
  const reply = await fetchApi(path, options).catch(unreachable);
  if (reply.status === 401 && !quietly && (token !== sessionStorage.getItem("token") || (await askForToken()))) {
    return request(path, options);
  }
  if (reply.status === 401) throw new Problem(401, { error: "This needs the server's token." });
  const body = await reply.json().catch(() => (reply.ok ? unreachable() : { error: `The server answered ${reply.status}.` }));
  if (!reply.ok || body.rejected) {
    throw new Problem(reply.status, { error: "Another writer got in first.", ...body });
  }
  return body;
}

const asked = new Map();

/** Panels that ask the same question at the same moment share one request. */
export function read(path, values = {}, { quietly = false } = {}) {
  const address = `/api/${path}${query(values)}`;
  if (!asked.has(address)) {
    asked.set(address, request(address, { signal: reads.signal }, quietly));
    queueMicrotask(() => asked.delete(address));
  }
  return asked.get(address);
}

/** Reads on a connection that has hung would keep their panels waiting for ever. */
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

/** Posts bytes as they are and anything else as JSON. */
export function send(path, content, { quietly = false, method = "POST" } = {}) {
  const isFile = content instanceof ArrayBuffer;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  return request(`/api/${path}`, { method, headers, body: isFile ? content : JSON.stringify(content) }, quietly);
}

/** Resolves to whether one was given. Requests that need it at the same time share the dialog. */
export function askForToken() {
  return (asking ??= new Promise((resolve) => {
    const dialog = document.querySelector("#token");
    const form = dialog.querySelector("form");
    form.reset();
    form.querySelector("p").textContent = sessionStorage.getItem("token") ? "That token was not right." : "It is kept in this tab only.";
    dialog.returnValue = "";
    dialog.showModal();
    dialog.addEventListener("close", () => {
      asking = null;
      if (dialog.returnValue === "use") {
        sessionStorage.setItem("token", form.token.value.trim());
        dispatchEvent(new Event("token"));
      }
      resolve(dialog.returnValue === "use");
    }, { once: true });
  }));
}

export const isOpen = (job) => job.state === "waiting" || job.state === "running";

/** Follows a job until it is done. Leaving the page stops the following, and not the job. */
export async function finished(job, onProgress, signal) {
  try {
    while (isOpen(job) && !signal.aborted) {
      onProgress(job);
      await new Promise((resolve) => setTimeout(resolve, JOB_POLL_MS));
      job = await read(`jobs/${job.id}`);
    }
  } finally {
    onProgress(null);
  }
  if (job.state === "failed") throw new Problem(422, { error: job.error });
  if (job.state !== "done") throw Object.assign(new Problem(422, { error: "The job was cancelled." }), { isCancelled: true });
  return job.result ? job : read(`jobs/${job.id}`);
}
