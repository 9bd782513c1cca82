// The form, which answers one case.

const fields = all("#case [data-unit]");
let caseWasEdited = false;

// A field as the number that the tree compares: a level's code, days, or microseconds.
function encoded(field) {
  if (field.value === "") return NaN;
  if (field.tagName === "SELECT") return Number(field.value);
  const unit = Number(field.dataset.unit);
  const number = field.type === "number" ? Number(field.value) : field.valueAsNumber;
  const gaps = JSON.parse(field.dataset.gaps ?? "[]");
  if (gaps.some(([low, high]) => low <= number && number <= high)) return NaN;
  return unit === 1 ? number : Math.round(number * unit);
}

function routeStep({ node, field, share, asMissing, blended }) {
  const words = element(items.has(node) ? "a" : "span", tree.wordings[tree.condition[node]]);
  if (items.has(node)) words.href = `#node-${node}`;
  const step = element("li", "");
  step.append(element("span", node, "number"), words);
  if (node in tree.names) step.append(" ", element("b", tree.names[node], "segment"));
  if (asMissing) {
    const unseen = fields[field].dataset.gaps ? "This marks a gap" : "Training never saw this value here";
    const why = fields[field].value === "" ? "Left blank" : unseen;
    const how = blended ? `${percent(share)} of the case goes this way` : "it goes where gaps go";
    step.append(element("em", `${why}, so ${how}.`));
  }
  return step;
}

function evidenceFor(ends, chances) {
  const [{ node }] = ends;
  const rows = tree.rows[node].toLocaleString("en");
  const source =
    ends.length > 1
      ? `Blended from ${ends.length} leaves.`
      : `Leaf ${node}, which held ${rows} training ${rows === "1" ? "row" : "rows"}.`;
  const likeliest = chances
    .map((chance, at) => ({ chance, name: tree.classes[at] }))
    .filter(({ chance }) => chance > 0)
    .sort((a, b) => b.chance - a.chance)
    .slice(0, 4)
    .map(({ chance, name }) => `${name} ${percent(chance)}`);
  return likeliest.length ? `${source} Chances: ${likeliest.join(", ")}.` : source;
}

// Why the decision is not simply the likeliest class, in the words of `explain`.
function remarkOn(ends) {
  const leaf = decidingLeaf(tree, ends);
  if (leaf === undefined) return tree.cutoff?.words ?? "";
  return tree.remark ? tree.wordings[tree.remark[leaf]] : "";
}

// Marks each field that lies beyond training's range, and repeats that beside the answer.
function flagStrays() {
  const remarks = [];
  for (const field of fields) {
    const [low, high] = JSON.parse(field.dataset.known ?? "[]");
    const isStray = encoded(field) < low || encoded(field) > high;
    const remark = field.nextElementSibling;
    if (remark) remark.hidden = !isStray;
    if (isStray) remarks.push(`${field.previousElementSibling.textContent} ${field.dataset.outside}`);
  }
  if (remarks.length) remarks.push("The tree answers as it would at the edge of that range.");
  byId("strays").textContent = remarks.join(" ");
}

function showPrediction(text) {
  for (const place of all("#prediction, #echo b")) place.textContent = text;
}

function answerCase() {
  const unreadable = fields.find((field) => field.validity.badInput);
  const visits = unreadable ? [] : follow(tree, fields.map(encoded), isLeaf);
  const entered = new Set(visits.map(({ node }) => node));
  const asked = new Set(visits.map(({ field }) => field));
  for (const [node, item] of items) item.classList.toggle("on-path", caseWasEdited && entered.has(node));
  fields.forEach((field, at) => field.parentElement.classList.toggle("asked", asked.has(at)));
  byId("route").replaceChildren(...visits.slice(1).map(routeStep));
  flagStrays();
  byId("remark").textContent = "";
  if (unreadable) {
    showPrediction("–");
    byId("evidence").textContent = `Correct or clear ${unreadable.previousElementSibling.textContent}.`;
    return;
  }
  const ends = visits.filter(({ node }) => isLeaf(node));
  const chances = tree.classes.length ? chancesOf(tree, ends) : [];
  const outcome = tree.outcome[decidingLeaf(tree, ends)] ?? decide(tree, chances);
  showPrediction(tree.classes.length ? tree.classes[outcome] : outcome);
  byId("evidence").textContent = evidenceFor(ends, chances);
  byId("remark").textContent = remarkOn(ends);
}
