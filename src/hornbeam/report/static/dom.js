// What the page's scripts share. The user's words only ever become text nodes.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const { tree, sizes, topDownLeaves } = JSON.parse(byId("model").textContent);
const items = new Map(all("#tree li[data-node]").map((item) => [Number(item.dataset.node), item]));
let size = sizes.length - 1; // the slider's position

const isLeaf = (node) => tree.nChildren[node] === 0 || tree.opensAt[node] > size;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}
