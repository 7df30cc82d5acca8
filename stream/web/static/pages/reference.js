// The API reference, drawn from the OpenAPI document.

import { Problem, askForToken, fetchApi, query } from "../api.js";
import { h, redraw } from "../dom.js";
import { capital } from "../format.js";
import { card, field, grid, layout } from "../parts.js";

const SHOWN_CHARACTERS = 6000;
const TOKEN = "A server started with `RATINGS_TOKEN` wants the header `Authorization: Bearer TOKEN` on every route under `/api`. "
  + "If it was started with `--public`, only writes, jobs and rejected events need it. A server with no token ignores the header.";
const SAMPLES = { home: "Ash", away: "Birch", team: "Ash", match_id: "m1", name: "results.csv" };

export default function reference(page) {
  const load = () => fetch("/openapi.json").then((reply) => reply.json()).catch(() => {
    throw new Problem(0, { error: "The server cannot be reached." });
  });
  const lead = ["Generated from the event types. Download it as ", h("a", { href: "/openapi.json" }, "OpenAPI"), "."];
  return layout({ eyebrow: "For feeds and subscribers", title: "API reference", lead }, page.panel(load, sections, { lines: 10 }));
}

function sections({ paths, components: { schemas } }) {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })));
  const areas = Map.groupBy(operations, (operation) => operation.tags[0]);
  return h(".stack",
    card("The token", h("p.inset", prose(TOKEN))),
    [...areas].map(([area, members]) => card(capital(area), members.map(operationOf))),
    card("Types", h(".types", Object.keys(schemas).sort().map((name) => typeOf(name, schemas[name])))));
}

function operationOf({ path, method, summary, description, parameters = [], requestBody, responses }) {
  const contents = (part) => Object.entries(part.content).map(([media, { schema }]) => [h("code", media), " ", describe(schema)]);
  const rows = parameters.map((each) => [h("code", each.name), describe(each.schema), each.required ? "required" : "", prose(each.description ?? "")]);
  return h("details.operation",
    h("summary", h(`span.verb.${method}`, method), h("code", path), h("span", prose(summary))),
    h(".inset", description && h("p", prose(description)),
      h("pre.example", { tabindex: 0 }, curl(path, method, parameters, requestBody)),
      rows.length > 0 && grid([["Parameter"], ["Type"], ["", "quiet"], ["Meaning", "prose"]], rows),
      requestBody && h("p", h("b", "Body "), contents(requestBody)),
      Object.entries(responses).map(([status, reply]) => h("p", h("b", status === "default" ? "Otherwise " : `${status} `), contents(reply))),
      method === "get" && !responses[200].content["text/event-stream"] && trial(path, parameters)));
}

function curl(path, method, parameters, requestBody) {
  const needed = parameters.filter((each) => each.required && each.in === "query").map(({ name }) => [name, SAMPLES[name] ?? "…"]);
  const example = requestBody?.content["application/json"]?.example;
  return [
    `curl ${method === "delete" ? "-X DELETE " : ""}'${location.origin}${path.replace(/{\w+}/, "ID")}${query(Object.fromEntries(needed))}'`,
    path.startsWith("/api/") && '-H "Authorization: Bearer $RATINGS_TOKEN"',
    example ? `--json '${JSON.stringify(example)}'` : requestBody && "--data-binary @results.csv",
  ].filter(Boolean).join(" \\\n  ");
}

function trial(path, parameters) {
  const output = h("pre.reply", { hidden: true, tabindex: 0 });
  const onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    const filled = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(values[name]));
    const address = filled + (filled === path ? query(values) : "");
    const ask = () => fetchApi(address, { headers: { "Ratings-Client": "reference" } });
    const unlocked = async (reply) => (reply.status === 401 && (await askForToken()) ? ask() : reply);
    const text = await ask().then(unlocked).then(async (reply) => `${reply.status}\n${await reply.text()}`, String);
    redraw(output, `GET ${address}\n${text.slice(0, SHOWN_CHARACTERS)}`);
    output.hidden = false;
  };
  return [h("form.row", { onsubmit }, parameters.map(({ name, required }) => field(name, name, { required })), h("button.button", "Try it")), output];
}

function typeOf(name, { description, properties = {}, required = [] }) {
  const meaning = (schema) => schema.description ?? schema.anyOf?.find((each) => each.description)?.description;
  const rows = Object.entries(properties).map(([key, schema]) =>
    [h("code", key), describe(schema), required.includes(key) ? "required" : "", prose(meaning(schema) ?? "")]);
  return h("details.operation", { id: `type-${name}` }, h("summary", h("code", name)),
    h(".inset", description && h("p", prose(description)), grid([["Field"], ["Type"], ["", "quiet"], ["Meaning", "prose"]], rows)));
}

const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

function describe(schema) {
  const options = schema.anyOf ?? schema.oneOf;
  if (options) return options.map((option, index) => [index > 0 && " | ", describe(option)]);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return ["[", describe(schema.items), "]"];
  if (schema.additionalProperties) return ["{name: ", describe(schema.additionalProperties), "}"];
  if (!schema.$ref) return schema.type ?? "any";
  const name = schema.$ref.split("/").at(-1);
  const onclick = () => {
    const type = document.getElementById(`type-${name}`);
    type.open = true;
    type.querySelector("summary").focus();
  };
  return h("button.link", { onclick }, name);
}
