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

const PLAIN = /^[ -~…]*$/;

interface Cell {
  text: string;
  width: number;
}

/** The libraries for wide text take tens of milliseconds to load, which plain text does not need. */
function cellOf(raw: string): Cell {
  if (PLAIN.test(raw)) return { text: raw, width: raw.length };
  const text = printable(raw.replace(/\s+/g, " "));
  return { text, width: (require("string-width") as typeof import("string-width")).default(text) };
}

export function renderTable(columns: Column[], rows: string[][], terminalWidth: number): string {
  const lines = [columns.map(({ heading }) => heading), ...rows].map((line) => line.map(cellOf));
  const widths = columns.map(({ maxWidth = Number.POSITIVE_INFINITY }, index) =>
    Math.min(
      maxWidth,
      lines.reduce((widest, line) => Math.max(widest, line[index]?.width ?? 0), 0),
    ),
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
  const render = (line: Cell[]): string =>
    line.map((cell, index) => fitCell(cell, widths[index] ?? 0, columns[index] as Column)).join(" ".repeat(GUTTER));
  return lines.map((line) => render(line).trimEnd()).join("\n");
}

function fitCell(whole: Cell, width: number, { alignRight, keep = "start" }: Column): string {
  const { text, width: used } = whole.width > width ? cut(whole.text, width, keep) : whole;
  const padding = " ".repeat(Math.max(0, width - used));
  return alignRight ? padding + text : text + padding;
}

function cut(text: string, width: number, keep: "start" | "end"): Cell {
  if (PLAIN.test(text)) return cellOf(keep === "start" ? `${text.slice(0, width - 1)}…` : `…${text.slice(1 - width)}`);
  const truncate = (require("cli-truncate") as typeof import("cli-truncate")).default;
  return cellOf(truncate(text, width, { position: keep === "start" ? "end" : "start" }));
}
