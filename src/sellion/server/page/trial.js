// A form that sends one request to a route, and shows the reply.

import { make } from "./dom.js";

const MOST_CHARACTERS = 20_000;

export function trialForm(method, path, exampleQuery, takesFile) {
  const query = make("input", { ariaLabel: "Query", placeholder: exampleQuery || "Query, as a=1&b=2" });
  const token = make("input", { ariaLabel: "Token", placeholder: "Token, if needed", type: "password", autocomplete: "off" });
  const file = make("input", { ariaLabel: "File", type: "file", required: true });
  const output = make("output");
  const send = async () => {
    const headers = token.value ? { Authorization: `Bearer ${token.value}` } : {};
    const response = await fetch(`.${path}?${query.value}`, { method, headers, body: file.files[0] });
    const body = await response.blob();
    const text = body.type.startsWith("image/") ? `${body.size} bytes of ${body.type}` : await body.slice(0, MOST_CHARACTERS).text();
    return `${response.status} ${response.statusText}\n${text}${body.size > MOST_CHARACTERS ? "…" : ""}`;
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    output.replaceChildren(make("pre", { tabIndex: 0 }, await send().catch(String)));
  };
  return make("details", {},
    make("summary", {}, "Try it"),
    make("form", { className: "row", onsubmit }, takesFile ? file : "", query, token, make("button", {}, "Send")),
    output);
}
