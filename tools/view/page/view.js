// The page itself: what is selected, the panes that show it, and the keys.
"use strict";

const EMPTY_SELECTION = { serial: NONE, line: 0, interval: null };
const MAX_LINE_LENGTH = 2000;
const MARKS = { added: "+", removed: "−", moved: "↕", "": " " };

const byId = (id) => document.getElementById(id);
const truncate = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

class View {
  constructor(data) {
    this.data = data;
    this.recorded = data.functions.filter((recorded) => recorded.stages.length);
    this.source = new List(
      byId("source"),
      (text, index) => this.renderSource(text, index + 1),
      (_, index) => this.selectLine(index + 1),
    );
    this.code = new List(
      byId("code"),
      (line) => this.renderCode(line),
      (line, _, event) => this.selectCode(line.row, event?.target),
    );
    this.intervals = new List(
      byId("intervals"),
      (interval) => this.renderInterval(interval),
      (interval) => this.selectInterval(interval),
    );

    document.title = `${data.path} - Weft`;
    byId("path").textContent = data.path;
    for (const { name } of this.recorded) byId("functions").append(new Option(truncate(name, 80)));
    byId("functions").addEventListener("change", (event) =>
      this.showFunction(event.target.selectedIndex),
    );
    byId("show-changes").addEventListener("change", () => this.showStage(this.stageIndex));
    document.addEventListener("keydown", (event) => this.onKey(event));
    this.source.setItems(data.source);
    if (this.recorded.length) this.showFunction(0);
    if (PROFILE) this.showHottestInstruction();
    byId("code").focus();
  }

  // ---- What is shown ----

  showFunction(index) {
    if (!this.recorded[index]) return;
    byId("functions").selectedIndex = index;
    this.function = buildFunction(this.recorded[index]);
    this.selection = EMPTY_SELECTION;
    this.intervals.setItems(this.function.intervals);
    this.source.reveal(this.function.stages[0].rows[0].line - 1);
    byId("code").scrollTop = 0;
    this.showStage(0);
  }

  showStage(index) {
    if (!this.function.stages[index]) return;
    this.stageIndex = index;
    this.stage = this.function.stages[index];
    byId("stage-name").textContent = this.stage.name;
    byId("stage-purpose").textContent = this.stage.purpose;
    this.code.setItems(byId("show-changes").checked ? this.stage.changes : this.stage.plain);
    if (this.selection === EMPTY_SELECTION)
      this.code.reveal(this.code.items.findIndex((line) => line.change));
    this.select(this.selection);
  }

  showHottestInstruction() {
    const hasLabel = (recorded) => recorded.rows.some(([text]) => text === PROFILE.hottestLabel);
    this.showFunction(this.recorded.findIndex(hasLabel));
    this.showStage(this.function.stages.length - 1);
    const costs = this.code.items.map(({ row }) => row.cost?.[0] ?? 0);
    this.code.moveTo(costs.indexOf(costs.reduce((a, b) => Math.max(a, b))));
  }

  /** Shows the machine instruction at one of the allocator's positions. */
  showPosition(position) {
    const row =
      this.function.positioned.findLast((candidate) => candidate.position <= position) ??
      this.function.positioned[0];
    this.showStage(this.function.stages.findIndex((stage) => stage.rows.includes(row)));
    this.code.reveal(this.stage.rows.indexOf(row));
    this.intervals.draw();
  }

  // ---- What is selected ----

  select(selection, keepCursor = false) {
    this.selection = selection;
    if (!keepCursor) this.code.reveal(this.findSelection(this.code.items));
    this.source.reveal(selection.line - 1);
    this.refresh();
  }

  selectLine(line) {
    const hasLine = (recorded) => recorded.rows.some((row) => row[1] === line);
    if (!this.function.sourceLines.has(line)) this.showFunction(this.recorded.findIndex(hasLine));
    this.select({ ...EMPTY_SELECTION, line });
  }

  createSelection(serial, interval) {
    if (serial === NONE) return { ...EMPTY_SELECTION, interval };
    interval ??= this.function.intervals.find((candidate) => candidate.serial === serial);
    return { serial, interval, line: findFirstRow(this.function, serial)?.line ?? 0 };
  }

  selectValue(serial) {
    this.select(this.createSelection(serial));
  }

  selectInterval(interval) {
    this.showPosition(interval.segments[0].ranges[0]);
    const selection = this.createSelection(interval.serial, interval);
    this.select(
      { ...selection, line: selection.line || this.code.items[this.code.cursor].row.line },
      true,
    );
  }

  /** A click on a name selects what it names; anywhere else, what the line defines. */
  selectCode(row, target) {
    const name =
      target?.dataset.interval ??
      (this.stage.isIr ? null : row.text.match(/^\s*(v\d+[\w.]*)/)?.[1]);
    const interval = target?.dataset.serial ? null : this.function.intervalsByName.get(name);
    const selection = this.createSelection(
      Number(target?.dataset.serial ?? interval?.serial ?? row.serial),
      interval,
    );
    this.select({ ...selection, line: row.line || selection.line }, true);
  }

  findSelection(lines) {
    const { serial, line } = this.selection;
    const definition = lines.findIndex(({ row }) => serial !== NONE && row.serial === serial);
    return definition === NONE
      ? lines.findIndex(({ row }) => line && row.line === line)
      : definition;
  }

  // ---- Drawing ----

  refresh() {
    byId("graph").hidden = !this.stage.isIr;
    byId("intervals").hidden = this.stage.isIr;
    this.intervals.reveal(this.function.intervals.indexOf(this.selection.interval));
    for (const list of [this.source, this.code, this.intervals]) list.draw();
    this.drawStages();
    byId("why").replaceChildren(...explain(this));
    byId("diagram-title").textContent = this.stage.isIr
      ? this.drawBlocks()
      : "Live intervals: blue in a register, striped when spilled, with a tick at each use";
  }

  drawStages() {
    const hadFocus = byId("stages").contains(document.activeElement);
    byId("stages").replaceChildren(
      ...this.function.stages.map((stage, index) => {
        const count = (change) => stage.changes.filter((line) => line.change === change).length;
        stage.summary ??= Object.keys(MARKS)
          .filter((change) => change && count(change))
          .map((change) => MARKS[change] + count(change))
          .join(" ");
        const entry = button(
          () => this.showStage(index),
          stage.name,
          element("small", "", stage.summary),
        );
        entry.classList.toggle(
          "has-selection",
          stage.locations.has(this.selection.serial) && this.selection.serial !== NONE,
        );
        entry.tabIndex = stage === this.stage ? 0 : -1;
        if (stage === this.stage) entry.setAttribute("aria-current", "step");
        return element("li", "", entry);
      }),
    );
    const current = byId("stages").querySelector("[aria-current]");
    current.scrollIntoView({ block: "nearest" });
    if (hadFocus) current.focus();
  }

  /** Returns the diagram's title. */
  drawBlocks() {
    const { graph, locations, rows } = this.stage;
    const selected = locations.get(
      this.stage.plain[this.findSelection(this.stage.plain)]?.row.serial,
    )?.block;
    const frontier =
      selected === this.selection.serial
        ? graph.find((block) => block.serial === selected)?.frontier
        : [];
    const phis = new Map();
    for (const row of rows.filter(isPhi)) {
      const block = locations.get(row.serial).block;
      phis.set(
        block,
        `${phis.get(block) ?? "φ"} ${this.function.hints[row.serial] ?? this.function.names[row.serial]}`,
      );
    }
    const describe = ({ serial }) => ({
      title: truncate(this.function.names[serial], 22),
      note: truncate(phis.get(serial) ?? "", 22),
      classes: `${serial === selected ? "selected" : ""} ${frontier?.includes(serial) ? "frontier" : ""}`,
    });
    const drawn = drawGraph(byId("graph"), graph, selected, describe, (serial) =>
      this.selectValue(serial),
    );
    return drawn < graph.length
      ? `Control flow: the ${drawn} of ${graph.length} blocks around the selection`
      : "Control flow";
  }

  renderSource(text, line) {
    const kind =
      line === this.selection?.line
        ? "selected"
        : this.function?.sourceLines.has(line)
          ? ""
          : "outside";
    const gutter = element("span", "gutter", `${line}`);
    const cost = renderCost(PROFILE?.lines[line]);
    return element("div", kind, ...cost, gutter, truncate(text, MAX_LINE_LENGTH));
  }

  /** A word of code, as an element if it names a value. */
  renderWord(word, row) {
    const serial = this.stage.isIr && /^%\d+$/.test(word) ? Number(word.slice(1)) : NONE;
    const interval = this.stage.isIr ? null : this.function.intervalsByName.get(word);
    if (word === "phi") return element("span", "phi", word);
    if (serial === NONE && !interval) return word;
    const isSelected = interval
      ? interval === this.selection.interval
      : serial === this.selection.serial;
    const text = interval ? word : (isLabel(row) ? "" : "%") + this.function.names[serial];
    const name = element("span", isSelected ? "name highlighted" : "name", text);
    Object.assign(name.dataset, interval ? { interval: word } : { serial });
    return name;
  }

  renderCode({ row, change }) {
    const { serial, line } = this.selection;
    const words = truncate(row.text, MAX_LINE_LENGTH)
      .replace(/\n\s*/g, " ")
      .split(/("[^"]*"|%\d+|\bphi\b|\bv\d+[\w.]*)/);
    const gutter = row.position === NONE ? MARKS[change] : `${row.position}`;
    const created = element(
      "div",
      change,
      ...(this.stage.hasCosts ? renderCost(row.cost) : []),
      element("span", "gutter", gutter),
      ...words.map((word) => this.renderWord(word, row)),
    );
    created.classList.toggle("label", /^\S+:/.test(row.text));
    created.classList.toggle("spill", !this.stage.isIr && /\b(spill|reload) /.test(row.text));
    created.classList.toggle(
      "selected",
      (line > 0 && row.line === line) || (serial !== NONE && row.serial === serial),
    );
    return created;
  }

  renderInterval(interval) {
    const track = element("div", "track");
    const mark = (kind, from, to, text = "") => {
      const toPercentage = (length) => `${(100 * length) / this.function.lastPosition}%`;
      const created = track.appendChild(element("div", kind, text));
      const width = to ? toPercentage(to - from) : "";
      Object.assign(created.style, { left: toPercentage(from), width });
    };
    for (const { register, ranges, uses } of interval.segments) {
      for (let at = 0; at < ranges.length; at += 2)
        mark(
          register ? "segment" : "segment spill",
          ranges[at],
          ranges[at + 1],
          at ? "" : (register ?? "spilled"),
        );
      for (const use of uses) mark("use", use);
    }
    const cursorPosition = this.code.items[this.code.cursor]?.row.position ?? NONE;
    if (cursorPosition !== NONE) mark("cursor-mark", cursorPosition);
    return element(
      "div",
      interval === this.selection.interval ? "selected" : "",
      element("span", "gutter", interval.name),
      track,
    );
  }

  // ---- Keys ----

  showNextPhi() {
    if (!this.stage.rows.some(isPhi))
      this.showStage(this.function.stages.findIndex((stage) => stage.rows.some(isPhi)));
    this.code.moveToNext((line) => line.change !== "removed" && isPhi(line.row));
  }

  onKey(event) {
    const functionIndex = byId("functions").selectedIndex;
    const actions = {
      ArrowLeft: () => this.showStage(this.stageIndex - 1),
      ArrowRight: () => this.showStage(this.stageIndex + 1),
      "[": () => this.showFunction(functionIndex - 1),
      "]": () => this.showFunction(functionIndex + 1),
      n: () =>
        this.code.moveToNext((line, index) => line.change && !this.code.items[index - 1]?.change),
      p: () => this.showNextPhi(),
      s: () => this.intervals.moveToNext((interval) => interval.isSpilled),
      Escape: () => this.select(EMPTY_SELECTION),
    };
    const isReserved =
      event.ctrlKey || event.altKey || event.metaKey || event.target === byId("functions");
    if (isReserved || !this.function || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}

const view = new View(JSON.parse(byId("data").textContent));
