/** `Map.groupBy`, which Node 20 lacks. */
export function groupedBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The first items that come to at most `maxBytes`, but one at least. */
export function firstWithin<Item>(items: readonly Item[], maxBytes: number, sizeOf: (item: Item) => number): Item[] {
  let total = 0;
  const over = items.findIndex((item) => {
    total += sizeOf(item);
    return total > maxBytes;
  });
  return items.slice(0, over < 0 ? items.length : Math.max(1, over));
}
