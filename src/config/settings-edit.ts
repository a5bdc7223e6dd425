import type { Node } from "jsonc-parser";
import { appended, member, removed, replaced, treeOf } from "../base/json-edit.ts";

// Edits config.json's text in place, so that the user's comments, order and spelling stay.

export const SYNTAX = { allowTrailingComma: true };

/** `source` holds an object. An undefined `value` removes the setting. */
export function withSetting(source: string, name: string, value: unknown): string {
  const root = treeOf(source, SYNTAX) as Node;
  const [first, second] = valuesOf(root, name);
  if (first && (second || value === undefined)) return withSetting(removed(source, first), name, value);
  if (value === undefined) return source;
  if (first) return replaced(source, first, JSON.stringify(value));
  const [groupName = name, key] = name.split(".");
  const group = member(root, groupName);
  if (key && group) return appended(source, group, value, key);
  return appended(source, root, key ? { [key]: value } : value, groupName);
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
