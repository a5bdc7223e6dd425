const TOKEN = /#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|[\w+:-]+|\S|\n/g;

/**
 * The plain values of a TOML text by their dotted keys, without quotes: enough to find a switch however it is
 * written. What an array holds is left out.
 */
export function tomlValues(text: string): Record<string, string> {
  const values: Record<string, string> = Object.create(null);
  let tables: string[][] = [[]];
  let key: string[] = [];
  let isValue = false;
  let arrays = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    const word = token.replace(/^["']+|["']+$/g, "");
    if (arrays > 0 || (isValue && token === "[")) arrays += token === "[" ? 1 : token === "]" ? -1 : 0;
    else if (token === "\n" || token === ",") [key, isValue] = [[], false];
    else if (token === "{") [tables, key, isValue] = [[...tables, key], [], false];
    else if (token === "}") tables.pop();
    else if (token === "]") tables = [key];
    else if (token === "=") isValue = true;
    else if (/^[#.[]/.test(token)) continue;
    else if (isValue) values[[...tables.flat(), ...key].join(".")] ??= word;
    else key.push(word);
  }
  return values;
}
