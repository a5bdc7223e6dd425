// jsonc-parser's own `modify` reformats the neighbours of an edit. Here, removal is the exact inverse of appending.
import {
  createScanner,
  type Node,
  type ParseError,
  type ParseOptions,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";

/** The syntax tree of JSON with comments, or undefined if there is no value. Throws with the line of the first error. */
export function treeOf(source: string, { allowTrailingComma = false }: ParseOptions = {}): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(source, errors, { allowEmptyContent: true, allowTrailingComma });
  const [error] = errors;
  if (!error) return tree;
  const cause = printParseErrorCode(error.error).replace(/\B(?=[A-Z])/g, " ");
  throw new Error(`line ${lineAt(source, error.offset)} is not valid JSON (${cause.toLowerCase()})`);
}

export function lineAt(source: string, offset: number): number {
  return source.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Of two members with one name, the last counts, as it does for the agents. */
export function member(object: Node | undefined, name: string): Node | undefined {
  if (object?.type !== "object") return undefined;
  return object.children?.findLast((property) => property.children?.[0]?.value === name)?.children?.[1];
}

export function sourceOf(source: string, node: Node): string {
  return source.slice(node.offset, endOf(node));
}

/** An object or a list that holds nothing, not even a comment. */
export function isBlank(source: string, node: Node): boolean {
  return /^[[{]\s*[\]}]$/.test(sourceOf(source, node));
}

export function replaced(source: string, node: Node, replacement: string): string {
  return source.slice(0, node.offset) + replacement + source.slice(endOf(node));
}

/** Adds a last item to a list, or a last member to an object if `name` is given, in the file's own layout. */
export function appended(source: string, container: Node, value: unknown, name?: string): string {
  const last = container.children?.at(-1);
  const closer = endOf(container) - 1;
  const at = source.slice(0, closer).trimEnd().length;
  const newline = /\r\n?|\n/.exec(source)?.[0] ?? "\n";
  const isInline = !/[\r\n]/.test(sourceOf(source, container)) && (container.parent || !isBlank(source, container));
  const step = isInline ? "" : (/^[ \t]+(?=")/m.exec(source)?.[0] ?? "  ");
  const indent = indentAt(source, container.offset);
  const item = `${name === undefined ? "" : `${JSON.stringify(name)}:${step && " "}`}${JSON.stringify(value, null, step)}`;
  const laidOut = isInline ? item : `\n${item}`.replaceAll("\n", newline + indent + step);
  const isOneLineRoot = !isInline && !/[\r\n]/.test(sourceOf(source, container));
  // The comma goes right after the last item, and the new item after any comment that follows it.
  const needsComma = last && !isCommaNext(source, endOf(last));
  const head = needsComma ? `${source.slice(0, endOf(last))},${source.slice(endOf(last), at)}` : source.slice(0, at);
  return head + laidOut + (isOneLineRoot ? newline + source.slice(closer) : source.slice(at));
}

/** Removes a list's item or an object's member, given its value, with one comma. Comments around it stay. */
export function removed(source: string, value: Node): string {
  const node = value.parent?.type === "property" ? value.parent : value;
  const siblings = node.parent?.children ?? [];
  const index = siblings.indexOf(node);
  const previous = siblings[index - 1];
  let before = source.slice(0, node.offset);
  let after = source.slice(endOf(node));
  if (isCommaNext(after, 0)) after = withoutComma(after, 0);
  else if (previous) before = withoutComma(before, endOf(previous));
  const gap = before.slice(previous ? endOf(previous) : node.parent?.offset);
  // The line break before the item may be what ends a `//` comment.
  const followsComment = gap
    .match(/\/\/.*|\/\*[\s\S]*?\*\/|,/g)
    ?.at(-1)
    ?.startsWith("//");
  return (followsComment && !/^[ \t]*[\r\n]/.test(after) ? before : before.trimEnd()) + after;
}

function tokenAfter(source: string, from: number): { start: number; end: number } {
  const scanner = createScanner(source, true);
  scanner.setPosition(from);
  scanner.scan();
  return { start: scanner.getTokenOffset(), end: scanner.getPosition() };
}

function isCommaNext(source: string, from: number): boolean {
  return source[tokenAfter(source, from).start] === ",";
}

function withoutComma(source: string, from: number): string {
  const { start, end } = tokenAfter(source, from);
  return source.slice(0, start) + source.slice(end);
}

function indentAt(source: string, offset: number): string {
  const lineStart = Math.max(source.lastIndexOf("\n", offset), source.lastIndexOf("\r", offset)) + 1;
  return /^[ \t]*/.exec(source.slice(lineStart, offset))?.[0] ?? "";
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
