// Keys, marking without a reload, and what is fetched late. Every form also works without this.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const items = all(".item:has(h3)");
const LABEL_KEYS = { y: "news", n: "not_news" };
const SAVED = { news: "Marked as news", not_news: "Marked as not news", undo: "Mark withdrawn" };
const WAITING_MS = 1000;
const FRESH_MS = 5000;

// What `u` takes back, the latest last: each mark's form, and the label that it replaced.
const undoable = [];
let queue = Promise.resolve();
let queued = 0;

function tell(message, lasting = false) {
  byId("status").textContent = message;
  clearTimeout(tell.timer);
  if (!lasting) tell.timer = setTimeout(() => (byId("status").textContent = ""), 4000);
}

function current() {
  return document.activeElement.closest(".item") ?? document.querySelector(".verdict .item");
}

function goTo(item) {
  item?.querySelector("h3 a")?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: "nearest" });
}

function move(step) {
  goTo(items[current() ? items.indexOf(current()) + step : 0]);
}

// Requests about marks go one at a time, since the last word on an article counts.
function inTurn(work) {
  queued += 1;
  queue = queue.then(work).catch(console.error).finally(() => (queued -= 1));
}

async function ask(url, options = {}) {
  const response = await fetch(url, { headers: { Accept: "text/plain" }, ...options }).catch(() => null);
  if (!response) throw new Error("The server does not answer.");
  if (response.status === 401) throw new Error("You are signed out.", { cause: 401 });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

// The server renders and escapes these pieces, like the rest of the page.
function showButtons(html) {
  const answer = new DOMParser().parseFromString(html, "text/html");
  byId("marked")?.replaceWith(answer.getElementById("marked"));
  for (const fresh of all(".mark", answer)) {
    const form = all(".mark").find((each) => each.dataset.id === fresh.dataset.id);
    const focused = form.contains(document.activeElement) && document.activeElement.value;
    form.toggleAttribute("data-waiting", fresh.hasAttribute("data-waiting"));
    form.replaceChildren(...fresh.children, ...all(".unsaved", form));
    if (focused === false) continue;
    const same = all("button:enabled", form).find((button) => button.value === focused);
    (same ?? form.querySelector("button")).focus({ preventScroll: true });
  }
}

function refreshButtons(forms) {
  if (!forms.length) return;
  const query = new URLSearchParams(forms.map((form) => ["id", form.dataset.id]));
  const failed = (error) => error.cause === 401 && !byId("unsaved").textContent && location.reload();
  inTurn(() => ask(`/buttons?${query}`).then(showButtons, failed));
}

// A failure stays in sight, at its article and in a corner, until that article is saved.
async function send(form, path, fields, done) {
  const body = new URLSearchParams({ id: form.dataset.id, ...fields });
  form.querySelector(".unsaved")?.remove();
  try {
    showButtons(await ask(path, { method: "POST", body, keepalive: true }));
    const heading = form.closest(".item").querySelector("h3") ?? document.querySelector("h1");
    tell(`${done}: \u2068${heading.textContent.slice(0, 60)}\u2069`);
  } catch (error) {
    const note = { className: "unsaved bad", textContent: `Not saved. ${error.message}` };
    form.append(Object.assign(document.createElement("p"), note));
    tell("");
  }
  const count = all(".unsaved").length;
  byId("unsaved").textContent = count ? `Not saved: ${count} on this page, marked in red.` : "";
}

const labelOf = (form) => form.querySelector("[aria-pressed=true]")?.value ?? "undo";
const save = (form, label) => send(form, "/correct", { label }, SAVED[label]);

function mark(form, label) {
  inTurn(() => {
    const last = undoable.at(-1);
    const repeated = last?.form === form && last.label === label;
    if (!repeated) undoable.push({ form, label, before: labelOf(form) });
    return save(form, label);
  });
}

// Marking moves on, so `u` goes by what was done last, and never by where the focus is.
function undo() {
  inTurn(() => {
    const last = undoable.pop();
    if (!last) return tell("Nothing to undo here. An earlier mark has its Undo button.");
    goTo(last.form.closest(".item"));
    return save(last.form, last.before);
  });
}

function markByKey(label) {
  const form = current()?.querySelector(".mark");
  if (form) {
    mark(form, label);
    move(1);
  } else if (document.querySelector(".mark")) {
    tell(current() ? "No text was kept of this page." : "Choose an article with j or k first.");
  }
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, textarea, select")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form.requestSubmit();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const bound = all("[data-key]").find((element) => element.dataset.key === key);
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (event.repeat) return;
  else if (Object.hasOwn(LABEL_KEYS, key)) markByKey(LABEL_KEYS[key]);
  else if (key === "u") undo();
  else if (bound?.href) bound.click();
  else if (bound) bound.focus();
  else return;
  event.preventDefault();
});

function sizeOf(form) {
  const data = new FormData(form);
  if (form.enctype !== "multipart/form-data") return `${new URLSearchParams(data)}`.length;
  return new Blob([...data.values()]).size;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const { maxBytes, tooLarge } = document.body.dataset;
  if (form.matches(".mark")) {
    event.preventDefault();
    if (submitter.matches(".forward")) inTurn(() => send(form, "/forward", {}, "Sent on"));
    else mark(form, submitter.value);
  } else if (sizeOf(form) > maxBytes) {
    event.preventDefault();
    tell(tooLarge, true);
  } else if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    event.preventDefault();
  } else if (form.dataset.busy) {
    tell(form.dataset.busy, true);
  }
});

// Leaving would drop the marks that still wait their turn.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a:not([target])");
  if (!link || !queued || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const unsaved = all(".unsaved").length;
  queue.then(() => all(".unsaved").length <= unsaved && location.assign(link.href));
});

const linkOf = (item) => item?.querySelector("h3 a")?.href;
const lastPlace = () => items.find((item) => linkOf(item) === history.state?.place);

for (const type of ["focusin", "click"]) {
  document.addEventListener(type, ({ target }) => {
    const place = linkOf(target.closest(".item"));
    if (place && place !== history.state?.place) history.replaceState({ place }, "");
  });
}

// After Back the browser shows its old copy. That keeps the list as it was, but not the marks.
window.addEventListener("pageshow", ({ persisted }) => {
  tell("");
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  // These may have been marked otherwise since.
  undoable.length = 0;
  refreshButtons(all(".mark"));
  goTo(lastPlace());
  explained.then(() => current() === lastPlace() && goTo(lastPlace()));
});

setInterval(() => queued || refreshButtons(all(".mark[data-waiting]")), WAITING_MS);

const title = document.title;
async function announceFresh(sign) {
  const count = Number(await ask(sign.dataset.url).catch(() => 0));
  if (count) {
    sign.textContent = `Show ${count.toLocaleString("en")} new article${count === 1 ? "" : "s"}`;
    sign.hidden = false;
    document.title = `(${count}) ${title}`;
  }
  setTimeout(announceFresh, FRESH_MS, sign);
}
if (byId("fresh")) announceFresh(byId("fresh"));

const explained = (async () => {
  for (const place of all("[data-fill]")) {
    place.innerHTML = await ask(place.dataset.fill).catch(() => "The explanation could not be loaded.");
  }
})();
