// The list of enrolled people, with enrolling and forgetting.

import { get, request } from "./api.js";
import { byId, counted, make } from "./dom.js";
import { chosenHeadAlone } from "./view.js";

const field = byId("new-name");

export async function startPeople(isSaved, onChange) {
  byId("storage").textContent = isSaved
    ? "Their faces are saved in the server's gallery file."
    : "Their faces are kept in memory until the server stops.";

  const change = async (work) => {
    byId("people-error").textContent = byId("people-status").textContent = "";
    try {
      byId("people-status").textContent = await work();
      onChange();
      await list();
    } catch (error) {
      byId("people-error").textContent = error.message;
    }
  };
  const list = async () => {
    const people = await get("people");
    byId("people").replaceChildren(...people.map(({ name, faces }) => {
      const onclick = () => confirm(`Erase ${name} and their ${counted(faces, "face")}?`) && change(() => forget(name));
      return make("li", {},
        make("bdi", {}, name),
        make("span", { className: "hint" }, counted(faces, "face")),
        make("button", { ariaLabel: `Forget ${name}`, onclick }, "Forget"));
    }));
  };
  field.form.addEventListener("submit", (event) => {
    event.preventDefault();
    change(enrol);
  });
  await list();
}

async function enrol() {
  const options = { method: "POST", body: await chosenHeadAlone() };
  const response = await request("people", { name: field.value, filename: "This picture" }, options);
  const { name, added } = await response.json();
  field.value = "";
  return added ? `Enrolled ${name}.` : `${name} has this face already.`;
}

async function forget(name) {
  await request("people", { name }, { method: "DELETE" });
  field.focus(); // the button that had it is about to go
  return `Forgot ${name}.`;
}
