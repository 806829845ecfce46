// The profile that `make profile ARGS=--html=FILE` adds to the page. Its data holds:
//
//   unit          "cycles" or "instructions"
//   hottestLabel  of the function that costs most
//   lines         by source line, [fraction of the total, details]
//   assembly      by a function's label, the same (or null) for each instruction that follows it
"use strict";

const PROFILE = JSON.parse(document.getElementById("profile")?.textContent ?? "null");

/** Gives each instruction of a function's last stage its `cost`, if that stage is assembly. */
function attachProfile(stage) {
  const { rows } = stage;
  const label = rows.find((row) => Object.hasOwn(PROFILE.assembly, row.text));
  if (!label) return;
  stage.hasCosts = true;
  const costs = PROFILE.assembly[label.text];
  rows.filter((row) => /^\s+[a-z]/.test(row.text)).forEach((row, at) => (row.cost = costs[at]));
}

/** The column that shows a cost: one element, or none if the page has no profile. */
function renderCost(cost) {
  if (!PROFILE) return [];
  const cell = element("span", "cost", cost ? `${(100 * cost[0]).toFixed(1)}%` : "");
  if (cost) cell.title = `Of all ${PROFILE.unit}: ${cost[1]}`;
  cell.style.setProperty("--heat", Math.min(1, 4 * (cost?.[0] ?? 0)));
  return [cell];
}
