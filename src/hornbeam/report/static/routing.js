// Sends one case down the tree exactly as `predict` does. `tree` is made by report/form.py.

const BLEND = -1; // as a missing branch: the case enters every branch, by the branches' shares

function childrenOf(tree, node) {
  return Array.from({ length: tree.nChildren[node] }, (_, at) => tree.firstChild[node] + at);
}

// The branch that an encoded cell takes, or undefined if the node treats it as missing.
function branchOf(tree, node, cell) {
  if (Number.isNaN(cell)) return undefined;
  const test = tree.test[node];
  if (test === null) return 0; // the node only asks whether there is a value
  return typeof test === "number" ? Number(cell > test) : test[cell];
}

// Every node that the case enters, in reading order, with the share of the case that gets there.
function follow(tree, cells, isLeaf) {
  const visits = [];
  const waiting = [{ node: 0, share: 1 }];
  while (waiting.length) {
    const visit = waiting.pop();
    const { node, share } = visit;
    visits.push(visit);
    if (isLeaf(node)) continue;
    const field = tree.field[node];
    const known = branchOf(tree, node, cells[field]);
    const branch = known ?? tree.missingBranch[node];
    const step = { field, asMissing: known === undefined, blended: branch === BLEND };
    if (branch !== BLEND) {
      waiting.push({ ...step, node: tree.firstChild[node] + branch, share });
      continue;
    }
    for (const child of childrenOf(tree, node).reverse()) {
      const part = share * tree.share[child];
      if (part > 0) waiting.push({ ...step, node: child, share: part });
    }
  }
  return visits;
}

// Each class's probability, blended over the leaves reached.
function chancesOf(tree, ends) {
  const chances = tree.classes.map(() => 0);
  for (const { node, share } of ends) {
    for (const [at, chance] of Object.entries(tree.chances[node])) chances[at] += share * chance;
  }
  return chances;
}

// The leaf that decides alone: the only one reached, or the heaviest if it was overruled by hand.
function decidingLeaf(tree, ends) {
  const heavier = (a, b) => Math.round(1e12 * b.share) - Math.round(1e12 * a.share) || a.node - b.node;
  const [{ node }] = [...ends].sort(heavier);
  return ends.length === 1 || tree.overruled.includes(node) ? node : undefined;
}

// The class of least expected cost, unless a cut-off says otherwise; ties go to the first.
function decide(tree, chances) {
  if (tree.cutoff && chances[tree.cutoff.flagged] >= tree.cutoff.least) return tree.cutoff.flagged;
  const expected = chances.map((chance, predicted) =>
    tree.costs ? chances.reduce((sum, p, truth) => sum + p * tree.costs[truth][predicted], 0) : -chance,
  );
  if (tree.cutoff) expected[tree.cutoff.flagged] = Infinity;
  const least = Math.min(...expected);
  return expected.findIndex((cost) => cost <= least + tree.tie * (tree.costs ? least : 1));
}
