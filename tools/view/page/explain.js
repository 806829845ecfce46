// The Why pane: describes what happened to the selected value, block or source line.
"use strict";

const MAX_PARAGRAPHS = 40;

const paragraph = (...children) => element("p", "", ...children);
const heading = (text) => element("h3", "", text);
const renderNameLink = (view, serial) =>
  button(() => view.selectValue(serial), view.function.names[serial]);
const renderStageLink = (view, index) =>
  button(() => view.showStage(index), view.function.stages[index].name);

function renderList(items) {
  const shown = items.slice(0, MAX_PARAGRAPHS).flatMap((item, i) => (i ? [", ", item] : [item]));
  return items.length > MAX_PARAGRAPHS ? [...shown, " and more"] : shown;
}

function renderRemarks(view, predicate) {
  return view.function.remarks
    .filter(predicate)
    .slice(0, MAX_PARAGRAPHS)
    .map(({ pass, text, line }) =>
      paragraph(
        element("b", "", pass),
        ", ",
        button(() => view.selectLine(line), `line ${line}`),
        `: ${text}.`,
      ),
    );
}

function explainLifetime(view, serial) {
  const stages = view.function.stages;
  const firstStage = stages.findIndex((stage) => stage.locations.has(serial));
  if (firstStage === NONE) return [];
  const removal = stages.findIndex(
    (stage, index) => index > firstStage && stage.isIr && !stage.locations.has(serial),
  );
  const parts = firstStage
    ? ["Made by ", renderStageLink(view, firstStage), `, which ${stages[firstStage].purpose}.`]
    : ["Present in the first stage."];
  return [
    paragraph(
      ...parts,
      ...(removal === NONE ? [] : [" Removed by ", renderStageLink(view, removal), "."]),
    ),
  ];
}

function explainPhi(view, row) {
  const cases = [...row.text.matchAll(/\[ (.+?), %(\d+) \]/g)].map(([, value, block]) => {
    const serial = /^%\d+$/.test(value) && Number(value.slice(1));
    return element(
      "span",
      "",
      serial === false ? value : renderNameLink(view, serial),
      " coming from ",
      renderNameLink(view, Number(block)),
    );
  });
  return [
    paragraph(
      "In SSA form a name is assigned only once, so where paths that hold different values meet, " +
        "a phi picks the one from the path that was taken. This one is ",
      ...renderList(cases),
      ".",
    ),
  ];
}

function explainBlock(view, block) {
  const dominator =
    block.dominator === NONE
      ? ["This is the entry, which dominates every block."]
      : [
          "Every path here passes through ",
          renderNameLink(view, block.dominator),
          ", its immediate dominator.",
        ];
  const frontier =
    block.frontier.length === 0
      ? ["Its dominance frontier is empty: an assignment here needs no phi."]
      : [
          "Its dominance frontier, dashed in the graph, is ",
          ...renderList(block.frontier.map((serial) => renderNameLink(view, serial))),
          ". There its paths meet others, so a variable assigned here needs a phi there if it is read later.",
        ];
  return [paragraph(...dominator), paragraph(...frontier)];
}

function explainInterval(view, interval) {
  const segments = interval.segments.slice(0, MAX_PARAGRAPHS).map(({ register, ranges, reason }) =>
    paragraph(
      button(() => view.showPosition(ranges[0]), `${ranges[0]} to ${ranges.at(-1)}`),
      ": ",
      register ? `in ${register}. ` : element("b", "spill", "in no register. "),
      reason ?? "",
    ),
  );
  return [heading(`Locations of ${interval.name}`), ...segments];
}

function explainValue(view, serial) {
  const { names } = view.function;
  const block = view.stage.graph.find((candidate) => candidate.serial === serial);
  const row = view.stage.locations.get(serial)?.row ?? findFirstRow(view.function, serial);
  const hasName = !row || definesName(row);
  return [
    heading(block ? `Block ${names[serial]}` : hasName ? `%${names[serial]}` : "This instruction"),
    ...(row && isPhi(row) ? explainPhi(view, row) : []),
    ...(block ? explainBlock(view, block) : []),
    ...renderRemarks(view, (remark) => remark.serial === serial),
    ...explainLifetime(view, serial),
  ];
}

function explainStage(view) {
  const {
    stage,
    function: { stages, intervals },
  } = view;
  const parts = [
    heading(stage.name),
    paragraph("Select a source line, a value or a block to follow it through every stage."),
  ];
  const spilled = intervals.filter((interval) => interval.isSpilled);
  if (!stage.isIr && spilled.length === 0)
    parts.push(paragraph("Every value fits in a register: nothing is spilled."));
  if (!stage.isIr && spilled.length > 0)
    parts.push(
      paragraph(
        "A value is spilled when it is stored in memory for part of its interval. Select one to see why: ",
        ...renderList(
          spilled.map((interval) => button(() => view.selectInterval(interval), interval.name)),
        ),
        ".",
      ),
    );
  if (stage.isIr && stage === stages.at(-1))
    parts.push(
      paragraph("The function ends here: it was inlined into its callers, or nothing calls it."),
    );
  return [...parts, ...renderRemarks(view, (remark) => remark.pass === stage.name)];
}

function explain(view) {
  const { serial, line, interval } = view.selection;
  const allocation = interval ? explainInterval(view, interval) : [];
  const value = serial === NONE ? [] : explainValue(view, serial);
  const remarks = line
    ? renderRemarks(view, (remark) => remark.line === line && remark.serial !== serial)
    : [];
  const parts = view.stage.isIr ? [...value, ...allocation] : [...allocation, ...value];
  if (remarks.length) parts.push(heading(`On line ${line}`), ...remarks);
  return parts.length ? parts : explainStage(view);
}
