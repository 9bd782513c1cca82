// The tree's picture: its folds, and the slider that cuts it back.

function leafCounts() {
  const counts = [];
  for (let node = tree.nChildren.length - 1; node >= 0; node--) {
    counts[node] = isLeaf(node) ? 1 : childrenOf(tree, node).reduce((sum, c) => sum + counts[c], 0);
  }
  return counts;
}

// Each leaf is equally wide, so an edge starts where its parent's middle falls on the child's span.
function placeEdges(node, counts) {
  let before = 0;
  for (const child of childrenOf(tree, node)) {
    const x = (100 * (counts[node] / 2 - before)) / counts[child];
    const edge = items.get(child)?.querySelector(":scope > .row path");
    edge?.setAttribute("d", `M${x} 0C${x} 70 50 20 50 100`);
    before += counts[child];
  }
}

function drawTree() {
  const counts = leafCounts();
  for (const [node, item] of items) {
    item.classList.toggle("cut", tree.nChildren[node] > 0 && isLeaf(node));
    item.style.setProperty("--leaves", counts[node]);
    if (!isLeaf(node)) placeEdges(node, counts);
    const leaves = `${counts[node].toLocaleString("en")} leaves`;
    const beyond = item.querySelector(":scope > .row .beyond");
    if (beyond) beyond.textContent = `${leaves}, not drawn`;
    const fold = item.querySelector(":scope > .row > .fold");
    if (fold) {
      const folded = item.classList.contains("folded");
      fold.textContent = folded ? `▸ show ${leaves}` : "▾ fold";
      fold.setAttribute("aria-expanded", !folded);
    }
  }
  const anyFolded = all("#tree .folded").some((item) => !item.closest(".cut"));
  byId("tree").classList.toggle("top-down", counts[0] <= topDownLeaves);
  byId("tree").style.setProperty("--leaves", counts[0]);
  byId("unfold").hidden = !anyFolded;
}

function resize(position) {
  size = position;
  const { leaves, words, x } = sizes[size];
  for (const slider of all(".slider input")) {
    slider.value = size;
    slider.setAttribute("aria-valuetext", words);
  }
  for (const output of all(".slider output")) output.textContent = words;
  for (const count of all(".cut-leaves")) count.textContent = leaves;
  for (const count of all(".cut-size")) count.textContent = `${leaves} ${leaves > 1 ? "leaves" : "leaf"}`;
  document.documentElement.classList.toggle("is-cut", size < sizes.length - 1);
  for (const end of ["x1", "x2"]) byId("size-marker")?.setAttribute(end, `${x}%`);
  drawTree();
}

function unfold() {
  for (const item of items.values()) item.classList.remove("folded");
  drawTree();
}
