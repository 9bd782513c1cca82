// The tables and the code, and which control does what.

function showRulesOf(kind) {
  for (const line of all("#rules [data-kind]")) line.hidden = kind !== "" && line.dataset.kind !== kind;
  if (kind !== "") byId("rules").querySelector(".card").classList.add("complete");
}

async function copy(button) {
  const code = button.parentElement.querySelector("pre");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code); // the browser refused, so leave the last key to the reader
    button.textContent = "Selected: copy it now";
  }
  setTimeout(() => (button.textContent = "Copy"), 2500);
}

function cutBack(position) {
  resize(position);
  answerCase();
}

const ACTIONS = {
  ".fold": (button) => {
    button.closest("li").classList.toggle("folded");
    drawTree();
  },
  ".copy": copy,
  ".restore": () => cutBack(sizes.length - 1),
  ".show-all": (button) => button.closest(".card").classList.add("complete"),
  "#unfold": unfold,
  "#close": closePanel,
  "#clear": () => {
    for (const field of fields) field.value = "";
    answerCase();
  },
};

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#node-']");
  if (link) {
    event.preventDefault();
    return openPanel(link);
  }
  if (isOutsidePanel(event.target)) closePanel();
  for (const [selector, act] of Object.entries(ACTIONS)) {
    const button = event.target.closest(selector);
    if (button) act(button);
  }
});
document.addEventListener("keydown", (event) => event.key === "Escape" && closePanel());
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("input", ({ target }) => {
  if (target.type === "range") return cutBack(Number(target.value));
  if (target.id === "filter") return showRulesOf(target.value);
  caseWasEdited = true;
  answerCase();
});
narrow.addEventListener("change", closePanel);

document.documentElement.classList.add("scripted");
for (const item of all("#tree [data-folded]")) item.classList.add("folded");
cutBack(size);
