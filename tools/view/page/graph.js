// Draws a control-flow graph in layers, after Sugiyama, Tagawa and Toda (1981). An edge that spans
// layers holds a narrow slot in each one that it passes, so it never runs through a block.
"use strict";

const MAX_BLOCKS = 120; // of a larger graph, the part around the selected block is drawn
const LAYER_HEIGHT = 58,
  BOX_HEIGHT = 32,
  CHARACTER_WIDTH = 6.7,
  GAP = 14;

function svgElement(tag, attributes, ...children) {
  const created = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  created.append(...children);
  return created;
}

/** Blocks are in reverse postorder, so an edge to an earlier one closes a loop. */
function buildLayers(boxes) {
  const boxesBySerial = new Map(
    boxes.map((box, rank) => [
      box.block.serial,
      Object.assign(box, { rank, layer: 0, upperNeighbours: [] }),
    ]),
  );
  const edges = boxes.flatMap((from) =>
    [...new Set(from.block.successors)]
      .filter((serial) => boxesBySerial.has(serial))
      .map((serial) => ({
        from,
        to: boxesBySerial.get(serial),
        isBack: boxesBySerial.get(serial).rank <= from.rank,
      })),
  );
  for (const { from, to, isBack } of edges)
    if (!isBack) to.layer = Math.max(to.layer, from.layer + 1);

  const layers = [];
  const addToLayer = (node) => (layers[node.layer] ??= []).push(node);
  boxes.forEach(addToLayer);
  for (const edge of edges) {
    const [top, bottom] = edge.isBack ? [edge.to, edge.from] : [edge.from, edge.to];
    edge.route = [top];
    for (let layer = top.layer + 1; layer < bottom.layer; layer++) {
      edge.route.push({
        layer,
        width: 0,
        upperNeighbours: [edge.route.at(-1)],
        bias: edge.isBack ? -1 : 1,
      });
      addToLayer(edge.route.at(-1));
    }
    if (top !== bottom) bottom.upperNeighbours.push(edge.route.at(-1));
    edge.route.push(bottom);
  }
  return { layers, edges };
}

/** Each node is placed at the mean x of its upper neighbours, then each layer is spaced and recentred. */
function assignCoordinates(layers) {
  const mean = (numbers) =>
    numbers.reduce((sum, number) => sum + number, 0) / (numbers.length || 1);
  for (const layer of layers) {
    for (const node of layer)
      node.targetX = mean(node.upperNeighbours.map((neighbour) => neighbour.x)) + (node.bias ?? 0);
    layer.sort((a, b) => a.targetX - b.targetX);
    let edge = -Infinity;
    for (const node of layer) {
      node.x = Math.max(node.targetX, edge + node.width / 2);
      edge = node.x + node.width / 2 + GAP;
    }
    const offset = mean(layer.filter((node) => node.block).map((node) => node.x - node.targetX));
    for (const node of layer)
      Object.assign(node, { x: node.x - offset, y: node.layer * LAYER_HEIGHT });
  }
}

function drawEdge({ route, isBack }) {
  const [top, bottom] = [route[0], route.at(-1)];
  const port = (node) => node.x - (isBack ? node.width / 4 : 0);
  let path = `M ${port(top)} ${top.y + BOX_HEIGHT}`;
  for (let i = 1; i < route.length; i++) {
    const [from, to] = [route[i - 1], route[i]],
      middle = to.y - (LAYER_HEIGHT - BOX_HEIGHT) / 2;
    path += ` C ${port(from)} ${middle} ${port(to)} ${middle} ${port(to)} ${to.y}`;
    if (to !== bottom) path += ` v ${BOX_HEIGHT}`;
  }
  if (top === bottom) path = `M ${top.x - top.width / 2} ${top.y + 6} c -16 0 -16 20 0 20`;
  const end = isBack ? "marker-start" : "marker-end";
  return svgElement("path", { d: path, class: isBack ? "back" : "", [end]: "url(#arrow)" });
}

function drawBox({ block, x, y, width, title, note, classes }, onSelect) {
  const group = svgElement(
    "g",
    { class: classes },
    svgElement("rect", { x: x - width / 2, y, width, height: BOX_HEIGHT, rx: 4 }),
    svgElement("text", { x, y: y + (note ? 13 : 20) }, title),
    svgElement("text", { x, y: y + 26, class: "phi" }, note),
  );
  group.addEventListener("click", () => onSelect(block.serial));
  return group;
}

/** `describe(block)` gives a block's {title, note, classes}. */
function drawGraph(container, graph, selectedSerial, describe, onSelect) {
  const selectedRank = graph.findIndex((block) => block.serial === selectedSerial);
  const first = Math.max(0, Math.min(selectedRank - MAX_BLOCKS / 2, graph.length - MAX_BLOCKS));
  const boxes = graph.slice(first, first + MAX_BLOCKS).map((block) => {
    const box = { block, ...describe(block) };
    return { ...box, width: Math.max(box.title.length, box.note.length) * CHARACTER_WIDTH + 16 };
  });
  const { layers, edges } = buildLayers(boxes);
  assignCoordinates(layers);

  const left = Math.min(...layers.map((layer) => layer[0].x - layer[0].width / 2)) - 20;
  const width =
    Math.max(...layers.map((layer) => layer.at(-1).x + layer.at(-1).width / 2)) + 20 - left;
  const height = layers.length * LAYER_HEIGHT;
  const arrow = svgElement(
    "marker",
    {
      id: "arrow",
      markerWidth: 7,
      markerHeight: 6,
      refX: 7,
      refY: 3,
      orient: "auto-start-reverse",
    },
    svgElement("path", { d: "M 0 0 L 7 3 L 0 6 Z" }),
  );
  container.replaceChildren(
    svgElement(
      "svg",
      { width, height, viewBox: `${left} -10 ${width} ${height}` },
      arrow,
      ...edges.map(drawEdge),
      ...boxes.map((box) => drawBox(box, onSelect)),
    ),
  );
  container.querySelector(".selected")?.scrollIntoView({ block: "center", inline: "nearest" });
  return boxes.length;
}
