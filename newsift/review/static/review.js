// Keys, marking without a reload, and late explanations. Every form also works without this.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const items = all(".item");
const LABEL_KEYS = { y: "news", n: "not_news", u: "undo" };
const SAVED = { news: "Marked as news.", not_news: "Marked as not news.", undo: "Mark withdrawn." };
let lastMarked = null;
let saving = Promise.resolve();

function tell(message, lasting = false) {
  const status = document.getElementById("status");
  status.textContent = message;
  clearTimeout(tell.timer);
  if (!lasting) tell.timer = setTimeout(() => (status.textContent = ""), 2500);
}

function current() {
  return document.activeElement.closest(".item") ?? document.querySelector(".verdict .item");
}

function move(step) {
  const item = items[current() ? items.indexOf(current()) + step : 0];
  item?.querySelector("h3 a")?.focus({ preventScroll: true });
  item?.scrollIntoView({ block: "nearest" });
}

async function save(form, label) {
  const body = new URLSearchParams({ id: form.elements.id.value, label });
  const response = await fetch("/correct", { method: "POST", body, keepalive: true }).catch(() => null);
  if (!response?.ok) {
    tell(`Not saved: ${response ? `the server answered ${response.status}` : "no answer"}.`, true);
    return;
  }
  for (const button of all("button", form)) {
    if (button.value === "undo") button.hidden = label === "undo";
    else button.setAttribute("aria-pressed", button.value === label);
  }
  tell(SAVED[label]);
  const marked = document.getElementById("marked");
  if (marked) marked.textContent = await response.text();
}

function mark(form, label) {
  lastMarked = label === "undo" ? null : form;
  // In order, since the last word on an article counts.
  saving = saving.then(() => save(form, label));
}

function markByKey(label) {
  const form = current()?.querySelector(".mark");
  if (label === "undo") {
    // Marking moves on, so an undo on an unmarked article means the one before.
    const target = form?.querySelector("[aria-pressed=true]") ? form : lastMarked;
    if (target) mark(target, label);
    target?.closest(".item").querySelector("h3 a")?.focus();
  } else if (form) {
    mark(form, label);
    move(1);
  } else if (items.length) {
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
  else if (Object.hasOwn(LABEL_KEYS, key) && !event.repeat) markByKey(LABEL_KEYS[key]);
  else if (bound?.href) bound.click();
  else if (bound) bound.focus();
  else return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.busy) tell(form.dataset.busy, true);
  if (form.matches(".mark")) {
    event.preventDefault();
    mark(form, event.submitter.value);
  }
});

window.addEventListener("pageshow", () => tell(""));

(async () => {
  for (const place of all("[data-fill]")) {
    const response = await fetch(place.dataset.fill).catch(() => null);
    // The server renders and escapes this piece, like the rest of the page.
    if (response?.ok) place.innerHTML = await response.text();
    else place.textContent = "The explanation could not be loaded.";
  }
})();
