// The graph's page.
import { type Drawing, draw, modeColor } from "./drawing";
import { type FromPage, type Graph, LANE_MODES, type LaneMode, type ToPage } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

// The layout cannot be cancelled, and its time grows with the number of rows that the edges cross.
const MOST_BLOCKS = 500;
const MOST_BLOCKS_SPANNED = 25_000;
const ZOOM_STEP = 1.25;
const SMALLEST_FIT = 0.5;

const extension = acquireVsCodeApi();
const part = (id: string) => document.getElementById(id) as HTMLElement;
const canvas = part("canvas");

let graph: Graph | null = null;
let drawing: Drawing | undefined;
let zoom = 1;

function show(next: Graph | null): void {
  const isSameFunction = next?.function === graph?.function;
  graph = next;
  drawing = undefined;
  part("function").textContent = graph?.function ?? "";
  part("legend").replaceChildren(...legend(graph));
  if (!graph?.blocks.length) {
    canvas.textContent = "Put the cursor in a function to see its control-flow graph.";
  } else if (isTooLarge(graph)) {
    canvas.textContent = `With ${graph.blocks.length} blocks and ${graph.edges.length} edges, this function is too large to draw.`;
  } else {
    drawing = draw(graph);
    for (const [index, box] of drawing.boxes.entries()) link(box, graph.blocks[index]?.line ?? 0);
    canvas.replaceChildren(drawing.picture);
    const fit = Math.min(1, Math.max(SMALLEST_FIT, canvas.clientWidth / drawing.width));
    setZoom(isSameFunction ? zoom : fit);
  }
}

function isTooLarge({ blocks, edges }: Graph): boolean {
  const spanned = edges.reduce((sum, { from, to }) => sum + Math.abs(from - to), 0);
  return blocks.length > MOST_BLOCKS || spanned > MOST_BLOCKS_SPANNED;
}

function link(box: SVGGElement, jumpToLine: number): void {
  box.addEventListener("click", () => extension.postMessage({ jumpToLine }));
  box.addEventListener("keydown", ({ key }) => key === "Enter" && extension.postMessage({ jumpToLine }));
}

function legend(shown: Graph | null): HTMLElement[] {
  const used = new Set(shown?.blocks.flatMap((block) => block.modes));
  const modes = (Object.keys(LANE_MODES) as LaneMode[]).filter((mode) => used.has(mode));
  return modes.map((mode) => {
    const entry = document.createElement("span");
    entry.textContent = LANE_MODES[mode].title;
    entry.style.borderColor = modeColor(mode);
    return entry;
  });
}

function markCursor(cursorLine: number): void {
  for (const [index, { line, endLine }] of graph?.blocks.entries() ?? []) {
    const box = drawing?.boxes[index];
    if (box?.classList.toggle("current", line <= cursorLine && cursorLine <= endLine)) {
      box.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }
}

function setZoom(wanted: number): void {
  zoom = Math.min(3, Math.max(0.05, wanted));
  if (drawing) drawing.picture.style.width = `${drawing.width * zoom}px`;
}

part("zoom-in").addEventListener("click", () => setZoom(zoom * ZOOM_STEP));
part("zoom-out").addEventListener("click", () => setZoom(zoom / ZOOM_STEP));
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  setZoom(zoom * ZOOM_STEP ** (-event.deltaY / 100));
});
window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if ("graph" in data) show(data.graph);
  else markCursor(data.cursorLine);
});
extension.postMessage({ isReady: true });
