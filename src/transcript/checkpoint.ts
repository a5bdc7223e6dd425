export interface Position {
  offset: number;
  /** The number of the line that starts there. */
  line: number;
}

/** Where a writer stopped in the middle of a physical line. What it left was either sent, being whole, or torn. */
export interface Cut {
  offset: number;
  sent: boolean;
}

/** What is known of the file's present content. It only grows, whether or not a chunk is advanced, until a rewrite. */
export interface Content {
  /** As far back as we can go: the start of the file, under the number that it was given. */
  origin: Position;
  /** The end of the furthest line handed out, with the fingerprint of the file up to there. */
  frontier: Position & { fingerprint: number };
  /** In the order of their offsets. A rescan needs them to give every line the same number again. */
  cuts: Cut[];
}

export interface Checkpoint extends Position {
  /** Lines handed out so far in all, markers included. Going back does not inflate it. */
  count: number;
  /** Lines below this number are in `count`. */
  countedTo: number;
  content: Content;
}

const MAX_CUTS = 64;

/** The start of content that has not been read yet, numbered from `line`. */
export function startingAt(line: number, count: number): Checkpoint {
  const origin = { offset: 0, line };
  return { ...origin, count, countedTo: line, content: { origin, frontier: { ...origin, fingerprint: 0 }, cuts: [] } };
}

/** Adds a cut to the line at `at`. With too many to keep, we give up going back beyond that line. */
export function withCut(content: Content, cut: Cut, at: Position): Content {
  const cuts = [...content.cuts.filter(({ offset }) => offset !== cut.offset), cut].sort((a, b) => a.offset - b.offset);
  if (cuts.length <= MAX_CUTS) return { ...content, cuts };
  return { ...content, origin: at, cuts: cuts.filter(({ offset }) => offset >= at.offset).slice(-MAX_CUTS) };
}
