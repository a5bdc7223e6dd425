import { cpus, release, totalmem } from "node:os";
import { KCAP } from "./peers.ts";

export interface Row {
  measure: string;
  unit: string;
  ours: number;
  /** kcap's figure, for the table that compares the two. */
  kcap?: number;
  /** For the other table: what our figure is held against, if anything. */
  baseline?: { name: string; value: number };
  /** The most that the ratio may be. */
  target?: number;
}

function figure(value: number, unit: string): string {
  const digits = value >= 100 || Number.isInteger(value) ? 0 : value >= 10 ? 1 : 2;
  return `${value.toLocaleString("en", { maximumFractionDigits: digits })} ${unit}`.trim();
}

function verdict({ ours, target }: Row, other: number | undefined): string[] {
  if (other === undefined) return ["", "", ""];
  const ratio = ours / other;
  const outcome = target === undefined ? ["", ""] : [target.toFixed(2), ratio <= target ? "met" : "**missed**"];
  return [ratio.toFixed(ratio < 0.1 ? 3 : 2), ...outcome];
}

function table(headings: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  return [[headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")];
}

export function markdown(rows: Row[], notes: string[]): string {
  const beside = rows.flatMap((row) =>
    row.kcap === undefined
      ? []
      : [[row.measure, figure(row.ours, row.unit), figure(row.kcap, row.unit), ...verdict(row, row.kcap)]],
  );
  const alone = rows
    .filter((row) => row.kcap === undefined)
    .map((row) => {
      const against = row.baseline ? `${figure(row.baseline.value, row.unit)} (${row.baseline.name})` : "";
      return [row.measure, figure(row.ours, row.unit), against, ...verdict(row, row.baseline?.value)];
    });
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const hardware = `${cpus().length} cores of ${cpus()[0]?.model}, ${memory}, Linux ${release()}, Node ${process.versions.node}.`;
  return [
    ...table(["Measure", "lastword", `kcap ${KCAP.version}`, "Ratio", "At most", "Target"], beside),
    ...table(["Measure", "lastword", "Against", "Ratio", "At most", "Target"], alone),
    [hardware, ...notes].join(" "),
  ].join("\n\n");
}
