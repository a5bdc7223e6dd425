import { memberId, secretMembers } from "./members.ts";
import { type Kind, kindOf } from "./names.ts";
import { continuesPrivateKey, opensPrivateKey } from "./private-keys.ts";
import { REDACTED } from "./rule.ts";
import { secretStart } from "./values.ts";

/** Is told a JSON value's keys and strings in order, and masks each string by what came before it and by what it holds. */
export class Fields {
  /** What the present key says of its value. It holds for every item of an array. */
  private kind: Kind | null = null;
  /** What the last key or string says of a `value` field that follows it. */
  private announced: Kind | null = null;
  /** What the last string, a flag in a list of arguments, says of the next. */
  private flagged: Kind | null = null;
  private holdsName = false;
  private inPrivateKey = false;
  private maskedKeys = 0;
  private lastKey = "";
  private readonly members: Set<string>;

  constructor(
    value: unknown,
    private readonly maskContent: (text: string) => string,
  ) {
    this.members = secretMembers(value);
  }

  key(name: string): string {
    const masked = this.maskContent(name);
    const own = kindOf(masked);
    const kind = /^(?:parameter)?value$/i.test(name) ? this.announced : own;
    this.endObject();
    this.lastKey = name;
    this.kind = kind;
    this.announced = own;
    this.holdsName = /^(?:name|(?:parameter)?key)$/i.test(name);
    // Two masked keys must not become one.
    return masked === name || ++this.maskedKeys === 1 ? masked : `${masked} ${this.maskedKeys}`;
  }

  string(text: string): string {
    const kind = text.startsWith("--") ? this.kind : (this.flagged ?? this.kind);
    const isKeyLine = this.inPrivateKey && continuesPrivateKey(text);
    this.inPrivateKey = isKeyLine || opensPrivateKey(text);
    this.flagged = text.length < 40 && /^--(?!no-)[a-z-]+$/.test(text) ? kindOf(text) : null;
    if (isKeyLine) return text.trim().length > 1 ? REDACTED : text;
    if (this.members.size > 0 && this.members.has(memberId(this.lastKey, text))) return REDACTED;
    // What is left after masking the content is judged too, since a second masking would see only that.
    const content = kind && secretStart(kind, text) >= 0 ? text : this.maskContent(text);
    const start = kind ? secretStart(kind, content) : -1;
    this.announced = this.holdsName ? kindOf(content) : null;
    return start < 0 ? content : content.slice(0, start) + REDACTED;
  }

  /** A number stays a number, so that the structure is the same. */
  isSecretNumber(digits: string): boolean {
    return this.kind === "password" && /^\d{4,}$/.test(digits);
  }

  endObject(): void {
    this.kind = this.announced = this.flagged = null;
    this.holdsName = this.inPrivateKey = false;
  }
}
