// Turns the recorder's data into what the panes show. For each function the data holds:
//
//   hints    by serial number, the preferred name of a value or block, or null
//   rows     [text, source line, serial, position]; IR text names things by serial, as in %17
//   stages   {name, purpose, isIr, runs: [first row, count, ...]}, and if an edge has changed,
//            graph: [block, its dominator, [successors], [frontier]] in reverse postorder
//   remarks  [pass, text, source line, serial]
//   segments   of live intervals: [virtual register, serial, register or null, ranges, uses, reason]
//
// A missing serial or position is -1.
"use strict";

const NONE = -1;

const definesName = (row) => /^\s*%\d/.test(row.text);
const isLabel = (row) => /^%\d+:$/.test(row.text);
const isPhi = (row) => / = phi /.test(row.text);

/** One name for each serial, which it keeps through all stages. */
function assignNames(hints, rows) {
  const isNamed = new Set(rows.filter(definesName).map((row) => row.serial));
  const counts = new Map();
  let nextNumber = 0;
  return hints.map((hint, serial) => {
    if (!hint) return isNamed.has(serial) ? `${nextNumber++}` : `value${serial}`;
    const count = counts.get(hint) ?? 0;
    counts.set(hint, count + 1);
    return count ? `${hint}.${count}` : hint;
  });
}

function expandRuns(runs, rows) {
  const expanded = [];
  for (let at = 0; at < runs.length; at += 2)
    for (let i = 0; i < runs[at + 1]; i++) expanded.push(rows[runs[at] + i]);
  return expanded;
}

/** A map from each serial in an IR stage to its row and the serial of its block. */
function locateRows(rows) {
  const locations = new Map();
  let block = NONE;
  for (const row of rows) {
    if (isLabel(row)) block = row.serial;
    locations.set(row.serial, { row, block });
  }
  return locations;
}

/** The stage's lines, each marked with how it differs from the stage before. An instruction keeps
 *  its serial, so this is exact, where a diff of the text would be heuristic. */
function compareStages(before, after) {
  const removedAfter = new Map([[NONE, []]]);
  let anchor = NONE;
  for (const row of before.rows) {
    const position = after.locations.get(row.serial);
    if (position && position.block === before.locations.get(row.serial).block) anchor = row.serial;
    if (position) continue;
    if (!removedAfter.has(anchor)) removedAfter.set(anchor, []);
    removedAfter.get(anchor).push(row);
  }

  const lines = [];
  for (const row of after.rows) {
    const old = before.locations.get(row.serial);
    const hasMoved = old && old.block !== after.locations.get(row.serial).block;
    if (old && old.row !== row) lines.push({ row: old.row, change: "removed" });
    lines.push({ row, change: old?.row !== row ? "added" : hasMoved ? "moved" : "" });
    for (const removedRow of removedAfter.get(row.serial) ?? [])
      lines.push({ row: removedRow, change: "removed" });
  }
  return lines;
}

function buildStages(recorded, rows) {
  const stages = [];
  for (const { name, purpose, isIr, runs, graph } of recorded) {
    const before = stages.at(-1);
    const stage = { name, purpose, isIr, rows: expandRuns(runs, rows) };
    stage.graph =
      graph?.map(([serial, dominator, successors, frontier]) => ({
        serial,
        dominator,
        successors,
        frontier,
      })) ?? before.graph;
    stage.locations = isIr ? locateRows(stage.rows) : new Map();
    stage.plain = stage.rows.map((row) => ({ row, change: "" }));
    stage.changes = isIr && before ? compareStages(before, stage) : stage.plain;
    if (stage.changes === stage.plain || stage.changes.some((line) => line.change))
      stages.push(stage);
  }
  return stages;
}

function findFirstRow({ stages }, serial) {
  return stages.find((stage) => stage.locations.has(serial))?.locations.get(serial).row;
}

/** The segments of each virtual register, those with a part in memory first. */
function buildIntervals(segments) {
  const intervals = new Map();
  for (const [name, serial, register, ranges, uses, reason] of segments) {
    if (!intervals.has(name)) intervals.set(name, { name, serial, segments: [], isSpilled: false });
    const interval = intervals.get(name);
    interval.segments.push({ register, ranges, uses, reason });
    interval.isSpilled ||= !register;
  }
  return [...intervals.values()].sort((a, b) => b.isSpilled - a.isSpilled);
}

function buildFunction(recorded) {
  const rows = recorded.rows.map(([text, line, serial, position]) => ({
    text,
    line,
    serial,
    position,
  }));
  const remarks = new Map(
    recorded.remarks.map(([pass, text, line, serial]) => [
      `${serial} ${line} ${text}`,
      { pass, text, line, serial },
    ]),
  );
  const intervals = buildIntervals(recorded.segments);
  const positioned = rows.filter((row) => row.position !== NONE);
  const stages = buildStages(recorded.stages, rows);
  if (PROFILE) attachProfile(stages.at(-1));
  return {
    name: recorded.name,
    hints: recorded.hints,
    names: assignNames(recorded.hints, rows),
    stages,
    remarks: [...remarks.values()],
    sourceLines: new Set(rows.map((row) => row.line)),
    intervals,
    intervalsByName: new Map(intervals.map((interval) => [interval.name, interval])),
    positioned,
    lastPosition: (positioned.at(-1)?.position ?? 0) + 2,
  };
}
