import { printable } from "./terminal.ts";

export interface Column {
  heading: string;
  alignRight?: boolean;
  /** A column with a least width gives way when the terminal is narrow. */
  minWidth?: number;
  maxWidth?: number;
  /** Which end of a cell matters, and is kept when it is cut. */
  keep?: "start" | "end";
}

const GUTTER = 2;

/** string-width takes tens of milliseconds to load, which plain text does not need. */
function widthOf(text: string): number {
  if (/^[ -~…]*$/.test(text)) return text.length;
  return (require("string-width") as typeof import("string-width")).default(text);
}

export function renderTable(columns: Column[], rows: string[][], terminalWidth: number): string {
  const lines = [
    columns.map(({ heading }) => heading),
    ...rows.map((row) => row.map((cell) => printable(cell.replace(/\s+/g, " ")))),
  ];
  const widths = columns.map(({ maxWidth = Number.POSITIVE_INFINITY }, index) =>
    Math.min(maxWidth, Math.max(...lines.map((line) => widthOf(line[index] ?? "")))),
  );
  for (
    let excess = widths.reduce((sum, width) => sum + width + GUTTER, -GUTTER) - terminalWidth;
    excess > 0;
    excess--
  ) {
    const slack = widths.map((width, index) => width - (columns[index]?.minWidth ?? width));
    const roomiest = slack.indexOf(Math.max(...slack));
    if ((slack[roomiest] ?? 0) > 0) widths[roomiest] = (widths[roomiest] ?? 0) - 1;
  }
  const render = (line: string[]): string =>
    columns.map((column, index) => fitCell(line[index] ?? "", widths[index] ?? 0, column)).join(" ".repeat(GUTTER));
  return lines.map((line) => render(line).trimEnd()).join("\n");
}

function fitCell(text: string, width: number, { alignRight, keep = "start" }: Column): string {
  let cell = text;
  for (const chars = [...text]; widthOf(cell) > width && chars.length > 0; ) {
    chars.splice(keep === "start" ? -1 : 0, 1);
    cell = keep === "start" ? `${chars.join("")}…` : `…${chars.join("")}`;
  }
  const padding = " ".repeat(Math.max(0, width - widthOf(cell)));
  return alignRight ? padding + cell : cell + padding;
}
