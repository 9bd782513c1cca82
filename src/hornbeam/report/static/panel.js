// A node's details. On a narrow screen the panel covers the page, so there it is modal.

const panel = byId("panel");
const narrow = matchMedia("(max-width: 50rem)");
let opener = null;

function openPanel(link) {
  const id = link.getAttribute("href").slice(1);
  const detail = byId(id).cloneNode(true);
  detail.removeAttribute("id");
  if (detail.querySelector("ol")) detail.append(element("p", byId("gain-note").textContent, "note"));
  byId("panel-title").replaceChildren(detail.querySelector("h3"));
  byId("panel-content").replaceChildren(detail);
  for (const [node, item] of items) item.classList.toggle("selected", id === `node-${node}`);
  opener = link;
  panel.classList.toggle("at-left", link.getBoundingClientRect().left > innerWidth / 2);
  if (!panel.open) narrow.matches ? panel.showModal() : panel.show();
  byId("panel-body").scrollTop = 0;
  byId("panel-body").focus({ preventScroll: true });
}

function closePanel() {
  if (!panel.open) return;
  const hadFocus = panel.contains(document.activeElement);
  panel.close();
  for (const item of items.values()) item.classList.remove("selected");
  if (hadFocus) opener.focus({ preventScroll: true });
}

// A click on a modal dialog's backdrop has the dialog itself as its target.
const isOutsidePanel = (target) => target === panel || !panel.contains(target);
