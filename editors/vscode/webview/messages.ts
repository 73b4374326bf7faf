// What the extension and the graph's page both know.

/** `color` names a theme color in package.json. */
export const LANE_MODES = {
  exact: { title: "exact", color: "exact" },
  wqm: { title: "WQM", color: "wqm" },
  "strict-wqm": { title: "strict WQM", color: "strictWqm" },
  "strict-wwm": { title: "strict WWM", color: "strictWwm" },
};
export type LaneMode = keyof typeof LANE_MODES;

export interface Block {
  name: string;
  line: number;
  endLine: number;
  modes: LaneMode[];
  instructions: number;
}

export interface Graph {
  function: string;
  blocks: Block[];
  edges: { from: number; to: number; label: string }[];
}

export type ToPage = { graph: Graph | null } | { cursorLine: number };
export type FromPage = { isReady: true } | { jumpToLine: number };
