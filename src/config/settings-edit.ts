import { getNodeValue, type Node } from "jsonc-parser";
import { appended, member, removed, replaced, treeOf } from "../base/json-edit.ts";

// Edits config.json's text in place, so that the user's comments, order and spelling stay.

export const SYNTAX = { allowTrailingComma: true };

/** `source` holds an object. An undefined `value` removes the setting. */
export function withSetting(source: string, name: string, value: unknown): string {
  const root = treeOf(source, SYNTAX) as Node;
  const [first, second] = valuesOf(root, name);
  if (first && (second || value === undefined)) return withSetting(removed(source, first), name, value);
  if (value === undefined) return source;
  if (first?.type === "array" && Array.isArray(value)) {
    const edited = withNextItemEdit(source, first, value);
    return edited === null ? source : withSetting(edited, name, value);
  }
  if (first) return replaced(source, first, JSON.stringify(value));
  const [groupName = name, key] = name.split(".");
  const group = member(root, groupName);
  if (key && group) return appended(source, group, value, key);
  return appended(source, root, key ? { [key]: value } : value, groupName);
}

/** A list is changed an item at a time, so that the comments between its items stay. Null once it holds `items`. */
function withNextItemEdit(source: string, list: Node, items: unknown[]): string | null {
  const held = list.children ?? [];
  const unwanted = held.find((item, index) => getNodeValue(item) !== items[index]);
  if (unwanted) return removed(source, unwanted);
  return held.length < items.length ? appended(source, list, items[held.length]) : null;
}

/** Wherever the setting is given: nested or dotted, in any letter case. */
function valuesOf(object: Node, name: string, prefix: string = ""): Node[] {
  return (object.children ?? []).flatMap(({ children: [key, value] = [] }) => {
    if (!value || value !== member(object, key?.value)) return [];
    const path = prefix + key?.value;
    if (path.toLowerCase() === name.toLowerCase()) return [value];
    return value.type === "object" && prefix === "" ? valuesOf(value, name, `${path}.`) : [];
  });
}
