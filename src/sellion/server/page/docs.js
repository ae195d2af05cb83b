// The API's reference, made from openapi.json.

import { byId, make } from "./dom.js";
import { trialForm } from "./trial.js";

const paragraphs = (text = "") => text.split("\n\n").filter(Boolean).map((part) => make("p", {}, part));
const code = (text) => make("code", {}, text);

/** A schema as words, and links to the named ones. */
function typeOf(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return [make("a", { href: `#${name}` }, name)];
  }
  if (schema.anyOf) return schema.anyOf.flatMap((one, i) => [...(i ? [" or "] : []), ...typeOf(one)]);
  if (schema.enum) return [schema.enum.join(" | ")];
  if (schema.prefixItems) return [`${schema.prefixItems.length} numbers`];
  return schema.type === "array" ? ["list of ", ...typeOf(schema.items)] : [schema.type ?? ""];
}

function table(titles, rows) {
  if (!rows.length) return "";
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, ...[cell ?? ""].flat())));
  return make("div", { className: "scroll" },
    make("table", {}, row("th", titles), ...rows.map((cells) => row("td", cells))));
}

function route(path, method, { description, parameters = [], requestBody, responses }) {
  const required = parameters.filter((p) => p.required).map((p) => `${p.name}=Ada`).join("&");
  const how = requestBody ? "-F file=@photo.jpg " : method === "get" ? "" : `-X ${method.toUpperCase()} `;
  const url = new URL(`.${path}${required && `?${required}`}`, document.baseURI);
  const replies = Object.entries(responses).flatMap(([status, reply]) =>
    Object.entries(reply.content ?? { "": {} }).map(([type, { schema }]) => [status, type, typeOf(schema)]));
  return make("section", { className: "card" },
    make("h3", {}, make("span", { className: "method" }, method.toUpperCase()), code(path)),
    ...paragraphs(description),
    ...paragraphs(requestBody && `Body: ${requestBody.description}`),
    make("pre", { tabIndex: 0 }, `curl ${how}'${url}'`),
    table(["Parameter", "Type", "Default", "Meaning"], parameters.map((p) =>
      [code(p.name), typeOf(p.schema.anyOf?.[0] ?? p.schema), p.required ? "required" : p.schema.default, p.description])),
    table(["Status", "Media type", "Holds"], replies),
    trialForm(method.toUpperCase(), path, required, !!requestBody));
}

function model([name, { description, properties }]) {
  return make("section", { className: "card", id: name },
    make("h3", {}, name),
    ...paragraphs(description),
    table(["Key", "Type", "Meaning"], Object.entries(properties).map(([key, schema]) =>
      [code(key), typeOf(schema), schema.description])));
}

const { info, paths, components } = await (await fetch("openapi.json")).json();
byId("reference").append(
  make("section", { className: "card" }, ...paragraphs(info.description)),
  make("h2", {}, "Routes"),
  ...Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => route(path, method, operation))),
  make("h2", {}, "Replies"),
  ...Object.entries(components.schemas).map(model),
);
