// Draws a graph as SVG. A file's names are only ever set as text.
import { graphlib, layout } from "@dagrejs/dagre";
import { type Block, type Graph, LANE_MODES, type LaneMode } from "./messages";

const LONGEST_NAME = 32;
const CHARACTER_WIDTH = 7.3; // of graph.css's 12px monospace
const NOTE_CHARACTER_WIDTH = 6.2;
const BLOCK_HEIGHT = 48;
const STRIP_HEIGHT = 5;
const LOOP_WIDTH = 36;
const PADDING = 12;

type Point = { x: number; y: number };
type Frame = Point & { width: number };
type Edge = Graph["edges"][number];

const noteWidth = (text: string) => text.length * NOTE_CHARACTER_WIDTH;

export interface Drawing {
  picture: SVGSVGElement;
  width: number;
  /** In the order of the blocks. */
  boxes: SVGGElement[];
}

export const modeColor = (mode: LaneMode) => `var(--vscode-amdgpuLs-${LANE_MODES[mode].color})`;

export function draw({ blocks, edges }: Graph): Drawing {
  const arrows = merged(edges);
  // dagre misplaces an edge from a block to itself, so those only get room beside their block.
  const loops = new Map(arrows.filter(({ from, to }) => from === to).map(({ from, label }) => [from, label]));
  const others = arrows.filter(({ from, to }) => from !== to);

  const placed = new graphlib.Graph();
  placed.setGraph({ nodesep: 28, ranksep: 44, marginx: 16, marginy: 16 });
  for (const [index, block] of blocks.entries()) {
    const label = loops.get(index);
    const room = label === undefined ? 0 : LOOP_WIDTH + noteWidth(label);
    placed.setNode(`${index}`, { width: widthOf(block) + 2 * room, height: BLOCK_HEIGHT });
  }
  for (const { from, to, label } of others) {
    placed.setEdge(`${from}`, `${to}`, { width: noteWidth(label), height: label ? 12 : 0, labeloffset: 6 });
  }
  layout(placed);

  const { width = 0, height = 0 } = placed.graph();
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}` });
  picture.append(arrowhead());
  const frames = blocks.map((block, index) => ({ ...placed.node(`${index}`), width: widthOf(block) }));
  for (const { from, to, label } of others) {
    const { points, x, y } = placed.edge(`${from}`, `${to}`);
    const ends = [
      onFrame(frames[from], points[0]),
      ...points.slice(1, -1),
      onFrame(frames[to], points.at(-1)),
    ];
    picture.append(...arrow(curve(ends), label, { x, y }));
  }
  for (const [index, label] of loops) picture.append(...loop(frames[index], label));
  const boxes = blocks.map((block, index) => box(block, frames[index]));
  picture.append(...boxes);
  return { picture, width, boxes };
}

/** A switch may have many edges to one block. */
function merged(edges: Edge[]): Edge[] {
  const byEnds = new Map<string, Edge>();
  for (const edge of edges) {
    const key = `${edge.from} ${edge.to}`;
    const label = [byEnds.get(key)?.label, edge.label].filter(Boolean).join(", ");
    byEnds.set(key, { ...edge, label: shortened(label) });
  }
  return [...byEnds.values()];
}

/** dagre ends an edge on the room that it was given, which may be wider than the block. */
function onFrame(frame: Frame, { x, y }: Point): Point {
  return { x: Math.min(Math.max(x, frame.x - frame.width / 2), frame.x + frame.width / 2), y };
}

function loop({ x, y, width }: Frame, label: string): SVGElement[] {
  const side = x + width / 2;
  const path = `M${side} ${y + 12}c${LOOP_WIDTH} 10 ${LOOP_WIDTH} -34 0 -24`;
  return arrow(path, label, { x: side + LOOP_WIDTH + noteWidth(label) / 2, y });
}

function arrow(path: string, label: string, { x, y }: Point): SVGElement[] {
  const line = svg("path", { class: "edge", d: path, "marker-end": "url(#arrow)" });
  return label ? [line, svg("text", { class: "note", x, y }, label)] : [line];
}

function box(block: Block, { x, y }: Point): SVGGElement {
  const width = widthOf(block);
  const transform = `translate(${x - width / 2} ${y - BLOCK_HEIGHT / 2})`;
  const group = svg("g", { class: "block", transform, tabindex: 0, role: "link" });
  group.append(svg("title", {}, `${block.name}, line ${block.line + 1}`));
  group.append(svg("rect", { class: "frame", width, height: BLOCK_HEIGHT }));
  for (const [index, mode] of block.modes.entries()) {
    const share = { x: (index * width) / block.modes.length, width: width / block.modes.length };
    const tint = svg("rect", { class: "tint", ...share, height: BLOCK_HEIGHT });
    const strip = svg("rect", { class: "mode", ...share, height: STRIP_HEIGHT });
    tint.style.fill = strip.style.fill = modeColor(mode);
    group.append(tint, strip);
  }
  group.append(svg("text", { class: "name", x: width / 2, y: 20 }, shortened(block.name)));
  group.append(svg("text", { class: "note", x: width / 2, y: 36 }, note(block)));
  return group;
}

function note({ instructions, modes }: Block): string {
  const titles = modes.map((mode) => LANE_MODES[mode].title);
  const path = titles.length > 3 ? [titles[0], "…", titles.at(-1)] : titles;
  const count = `${instructions} instruction${instructions === 1 ? "" : "s"}`;
  return [count, path.join(" → ")].filter(Boolean).join(" · ");
}

function widthOf(block: Block): number {
  const name = shortened(block.name).length * CHARACTER_WIDTH;
  return Math.max(name, noteWidth(note(block))) + 2 * PADDING;
}

function shortened(text: string): string {
  return text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME - 1)}…` : text;
}

/** From the first point to the last, with the corners between them rounded off. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    return next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  });
  return steps.join("");
}

function arrowhead(): SVGMarkerElement {
  const size = { viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 7, markerHeight: 7 };
  const marker = svg("marker", { id: "arrow", orient: "auto", ...size });
  marker.append(svg("path", { d: "M0 0L10 5L0 10z" }));
  return marker;
}

function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | number>,
  text = "",
): SVGElementTagNameMap[Tag] {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return element;
}
