// The page only asks and shows: the server holds the draft, and writes all the HTML.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const STOPPED = "The editor has stopped. Your steps are kept: run the same command again.";
const LINGER = 8000; // milliseconds for which a step's words stay
const PAUSE = 600; // after which the arrow keys have chosen from a list

let shown = { revision: -1, node: 0, column: null };
let turn = Promise.resolve(); // requests go one at a time
let isChanging = false;
let released = Promise.resolve(); // a click would be lost if its target were replaced under it
let fading;
let choosing;
let isByKey = false;

// Talking to the server

async function post(path, more) {
  const options = { method: "POST", body: JSON.stringify({ ...shown, ...more }) };
  const response = await fetch(`/${path}${location.search}`, options).catch(() => null);
  if (response === null || response.status === 403) return { error: STOPPED };
  const type = response.headers.get("Content-Type") ?? "";
  if (type.includes("json")) return response.json();
  return response.ok ? { file: await response.blob() } : { error: await response.text() };
}

function inTurn(work) {
  turn = turn.then(work).catch((error) => say({ error: String(error) }));
  return turn;
}

function send(path, more = {}, after = () => {}) {
  return inTurn(async () => {
    const slow = setTimeout(() => document.body.classList.add("busy"), 300);
    const answer = await post(path, more);
    clearTimeout(slow);
    document.body.classList.remove("busy");
    await released;
    if (answer.html) show(answer, answer.error ? "" : (more.step?.action ?? path));
    say(answer);
    if (!answer.error) after(answer);
  });
}

function say({ message = "", error = "" }) {
  byId("said").textContent = message;
  byId("refusal").textContent = error;
  clearTimeout(fading);
  fading = setTimeout(() => (byId("said").textContent = ""), LINGER);
}

// Showing

const nodeLink = (node) => document.querySelector(`#tree [data-node="${node}"] > .row > .node`);

function show({ html, revision, node, column }, action) {
  const focused = document.activeElement;
  const isSame = node === shown.node;
  const scrolled = isSame ? (byId("node")?.scrollTop ?? 0) : 0;
  const barred = all("#without :checked").map((box) => box.id);
  const wasInTree = focused.closest("#overview") !== null;
  const wasInPanel = focused.closest("#node") !== null;
  const isSameCut = isSame && column === shown.column && ["name", "decide", "save"].includes(action);
  const cut = byId("cut"); // as the user has left it
  shown = { revision, node, column };
  byId("editor").innerHTML = html;
  if (cut && isSameCut) byId("cut").replaceWith(cut);
  for (const link of all("a[href^='#node-']")) link.tabIndex = link === nodeLink(node) ? 0 : -1;
  byId("node").scrollTop = scrolled;
  nodeLink(node)?.closest("li").classList.add("selected");
  nodeLink(node)?.setAttribute("aria-current", "true");
  document.querySelector(`#segments [href="#node-${node}"]`)?.closest("tr").classList.add("selected");
  for (const box of barred.map(byId).filter(Boolean)) box.checked = byId("without").open = true;
  const again = byId(focused.id) ?? (wasInTree ? nodeLink(node) : wasInPanel && byId("node-title"));
  if (again) again.focus({ preventScroll: true });
  const wasTypedIn = isSame && action === "name" && focused.id !== "name" && "value" in focused;
  if (again && wasTypedIn) again.value = focused.value;
  preview();
}

// Steps

const FIELDS = { column: Number, leaves: Number, label: Number, missing: String, threshold: String, text: String };

function stepOf(form) {
  const data = new FormData(form);
  const step = { action: form.dataset.action, node: Number(form.closest("#node").dataset.selected) };
  for (const [name, read] of Object.entries(FIELDS)) {
    if (data.get(name) || (name === "threshold" && data.has(name))) step[name] = read(data.get(name));
  }
  if (data.has("levels") || form.querySelector("#levels")) step.levels = data.getAll("levels").map(Number);
  if (data.has("without")) step.without = data.getAll("without").map(Number);
  if (step.missing === "apart") step.levels = step.threshold = undefined;
  return step;
}

async function submit(form) {
  const step = stepOf(form);
  if (form.matches(".at-once")) {
    const sent = JSON.stringify(step); // Enter is both a change and a submission
    if (sent !== form.dataset.sent) send("step", { step });
    form.dataset.sent = sent;
  } else if (!isChanging) {
    isChanging = true; // a second click would mean a node of the tree before
    await send("step", { step });
    isChanging = false;
  }
}

let isPreviewDue = false;

function preview() {
  if (isPreviewDue) return;
  isPreviewDue = true;
  inTurn(async () => {
    isPreviewDue = false;
    if (!byId("cut")) return;
    const answer = await post("preview", { step: stepOf(byId("cut")) });
    if ("revision" in answer) return show(answer), say(answer);
    byId("preview").classList.toggle("refused", "error" in answer);
    if (answer.error) byId("preview").textContent = answer.error;
    else byId("preview").innerHTML = answer.html;
  });
}

// The slider and the box beside it hold the same cut.
function followCut(field) {
  const slider = byId("slider");
  const stops = JSON.parse(slider.dataset.stops);
  if (field === slider) {
    byId("threshold").value = stops[slider.value];
  } else {
    const below = (stop) => (Number.isNaN(Number(stop)) ? stop < field.value : Number(stop) < field.value);
    slider.value = stops.includes(field.value) ? stops.lastIndexOf(field.value) : stops.filter(below).length;
  }
  slider.setAttribute("aria-valuetext", byId("threshold").value);
}

function download(button) {
  const { format } = button.dataset;
  const name = `${button.closest("[data-stem]").dataset.stem}.${format}`;
  byId("export").open = false;
  byId("export-button").focus();
  say({ message: `Making ${name}…` });
  send("export", { format, dialect: byId("dialect").value }, ({ file }) => {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    say({ message: `Exported ${name}.` });
  });
}

function select(link, after) {
  send("view", { node: Number(link.hash.slice("#node-".length)), column: null }, after);
}

// Which control does what

document.addEventListener("pointerdown", ({ target }) => {
  isByKey = false;
  if (target.closest("select")) return; // whose list may swallow the release
  released = new Promise((done) => {
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(done), { once: true });
    setTimeout(done, 5000);
  });
});

document.addEventListener("click", (event) => {
  const { target } = event;
  for (const form of all(".at-once[data-is-edited]")) if (!form.contains(target)) submit(form);
  if (!target.closest("#export") && byId("export")) byId("export").open = false;
  const line = target.closest("details") ? null : target.closest("#segments tbody tr");
  const link = target.closest("a[href^='#node-']") ?? line?.querySelector("a");
  const button = target.closest("button:not([aria-disabled='true'])");
  if (link) {
    event.preventDefault();
    select(link, () => byId("node").scrollIntoView({ block: "nearest" }));
  } else if (button?.dataset.command) {
    send(button.dataset.command);
  } else if (button?.dataset.format) {
    download(button);
  } else if (button?.id === "untick") {
    for (const box of all("#levels [type=checkbox]")) box.checked = false;
    for (const unseen of all("#levels [type=hidden]")) unseen.remove();
    preview();
  } else if (button?.dataset.column) {
    send("view", { column: Number(button.dataset.column) });
  }
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.matches(".at-once") && !event.target.dataset.isEdited) return;
  submit(event.target);
});

document.addEventListener("input", ({ target }) => {
  if (target.form) target.form.dataset.isEdited = "yes";
  if (target.form?.id !== "cut") return;
  if (target.id === "slider" || target.id === "threshold") followCut(target);
  if (target.id !== "missing" && byId("missing")?.value === "apart") byId("missing").value = "";
  preview();
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "column") send("view", { column: Number(target.value) });
  if (!(target.form?.matches(".at-once") && target.isConnected)) return;
  clearTimeout(choosing);
  if (isByKey && target.matches("select")) choosing = setTimeout(submit, PAUSE, target.form);
  else submit(target.form);
});

// Letting go of a split's own cut moves it. By keyboard, Enter does.
document.addEventListener("pointerup", ({ target }) => {
  const { form } = target;
  if (target.id === "slider" && form.dataset.action === "move" && form.dataset.isEdited) submit(form);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  isByKey = true;
  const command = { z: event.shiftKey ? "redo" : "undo", y: "redo", s: "save" }[key.toLowerCase()];
  const isTyping = target.matches("input:not([type=range], [type=checkbox])") && target.value !== target.defaultValue;
  const move = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  if (command && (event.ctrlKey || event.metaKey) && !(isTyping && command !== "save")) {
    for (const form of all(".at-once[data-is-edited]")) submit(form);
    send(command);
  } else if (move && target.matches("#tree .node")) {
    const links = all("#tree .node");
    links[links.indexOf(target) + move]?.focus();
  } else if (key === "Enter" && target.matches("a[href^='#node-']")) {
    select(target, () => byId("node-title").focus());
  } else if (key === "Enter" && target.form?.id === "cut" && target.matches("input")) {
    submit(target.form);
  } else if (key === "Escape" && byId("export").open) {
    byId("export").open = false;
    byId("export-button").focus();
  } else if (key === "Escape") {
    nodeLink(shown.node)?.focus();
  } else {
    return;
  }
  event.preventDefault();
});

send("view");
