import { cellOf, cutTo, widthOf } from "./width.ts";

export interface Column {
  heading: string;
  alignRight?: boolean;
  /** A column with a least width gives way when the terminal is narrow. */
  minWidth?: number;
  maxWidth?: number;
  /** Which end of a cell matters, and is kept when it is cut. */
  keep?: "start" | "end";
  /** `first`: it goes rather than have any other cut. A number: it goes, the lowest first, if cutting is not enough. */
  drop?: "first" | number;
}

interface Sized extends Column {
  index: number;
  width: number;
}

const GUTTER = 2;

export function renderTable(columns: Column[], rows: string[][], terminalWidth: number): string {
  const lines = [columns.map(({ heading }) => heading), ...rows].map((line) => line.map(cellOf));
  const natural = columns.map((column, index): Sized => {
    const widest = lines.reduce((most, line) => Math.max(most, widthOf(line[index] ?? "")), 0);
    return { ...column, index, width: Math.min(column.maxWidth ?? widest, widest) };
  });
  const shown = narrowed(thoseThatFit(natural, terminalWidth), terminalWidth);
  const render = (line: string[]): string =>
    shown.map((column) => fitCell(line[column.index] ?? "", column)).join(" ".repeat(GUTTER));
  return lines.map((line) => render(line).trimEnd()).join("\n");
}

const leastOf = ({ width, minWidth = width }: Sized): number => Math.min(width, minWidth);
const total = (widths: number[]): number => widths.reduce((sum, width) => sum + width + GUTTER, -GUTTER);

function thoseThatFit(columns: Sized[], room: number): Sized[] {
  if (total(columns.map(({ width }) => width)) <= room) return columns;
  let kept = columns.filter(({ drop }) => drop !== "first");
  for (const column of kept.filter(({ drop }) => drop).sort((a, b) => Number(a.drop) - Number(b.drop))) {
    if (total(kept.map(leastOf)) > room) kept = kept.filter((other) => other !== column);
  }
  return kept;
}

/** The column with the most to spare gives way first. If none has any, the widest does. */
function narrowed(columns: Sized[], room: number): Sized[] {
  const spare = (column: Sized): number =>
    column.width > leastOf(column) ? room + column.width - leastOf(column) : column.width;
  for (let excess = total(columns.map(({ width }) => width)) - room; excess > 0; excess--) {
    const roomiest = columns.reduce((most, column) => (spare(column) > spare(most) ? column : most));
    roomiest.width = Math.max(1, roomiest.width - 1);
  }
  return columns;
}

function fitCell(whole: string, { width, alignRight, keep }: Sized): string {
  const text = cutTo(whole, width, keep);
  const padding = " ".repeat(Math.max(0, width - widthOf(text)));
  return alignRight ? padding + text : text + padding;
}
