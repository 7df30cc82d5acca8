// One visit to one page: its pool, its address, and the panels that keep themselves fresh.

import { query, read } from "./api.js";
import { h, redraw } from "./dom.js";
import { failure, skeleton } from "./parts.js";
import { FITTED, modelsOf, wordsFor } from "./words.js";

export class Page {
  #panels = [];
  #firstLoads = [];
  #leaving = new AbortController();

  /** `pool` and `details`, which is the answer of /api/pool, are kept fresh. */
  constructor(name, params, pool, details, live) {
    Object.assign(this, { name, params, pool, details, live, signal: this.#leaving.signal });
    this.words = wordsFor(details);
    this.models = pool ? modelsOf(pool) : [];
    if (!this.models.includes(params.model)) delete params.model;
  }

  get model() {
    return this.params.model ?? this.models[0];
  }

  /** For questions that follow a rating from match to match. */
  get streamedModel() {
    return [this.model, ...this.models].find((model) => model !== FITTED);
  }

  link(name, values = {}) {
    return `/#/${name}${query({ pool: this.pool?.pool, model: this.params.model, ...values })}`;
  }

  /** With its source, as two sources may use one id for different matches. */
  matchLink({ match_id, source }, name = "match") {
    return this.link(name, { id: match_id, source, known_at: name === "match" ? this.params.known_at : null });
  }

  /** Notes a choice in the address, so that it survives a reload and can be shared. */
  remember(values) {
    Object.assign(this.params, values);
    history.replaceState(history.state, "", this.link(this.name, this.params));
  }

  read(path, values = {}) {
    const { known_at } = this.params;
    return read(path, { pool: this.pool.pool, known_at, min_offset: known_at ? null : this.live.offset, ...values });
  }

  /** Remembers a choice that bears on every panel. */
  choose(values) {
    this.remember({ start: null, ...values });
    this.refresh();
  }

  /** Wraps `load` so that calls never overlap, and the last one asked for always runs. */
  keepFresh(load) {
    let [running, wanted] = [false, false];
    const refresh = async () => {
      wanted = true;
      if (running) return;
      running = true;
      while (wanted && !this.signal.aborted) {
        wanted = false;
        await load();
      }
      running = false;
    };
    this.#panels.push(refresh);
    this.#firstLoads.push(refresh());
    return refresh;
  }

  /** An element that shows a skeleton, then what `draw` makes of the data, or the error. */
  panel(load, draw, { lines = 5, onError = failure } = {}) {
    const element = h(".panel", { "aria-busy": "true" }, lines > 0 && skeleton(lines));
    let shown;
    element.refresh = this.keepFresh(async () => {
      try {
        const data = await load();
        if (shown !== (shown = JSON.stringify([data, this.params]))) redraw(element, draw(data));
      } catch (problem) {
        if (!("status" in problem)) reportError(problem);
        shown = null;
        redraw(element, onError(problem, () => element.refresh()));
      }
      element.removeAttribute("aria-busy");
    });
    return element;
  }

  loaded() {
    return Promise.all(this.#firstLoads);
  }

  refresh() {
    this.#panels.forEach((refresh) => refresh());
  }

  leave() {
    this.#leaving.abort();
  }
}
