import { join } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { EXIT, Failure } from "../../base/errors.ts";
import { normalizeUrl } from "../../config/settings.ts";
import { limitHeapGrowth } from "../../process/tuning.ts";
import { isLoopback } from "../../protocol/loopback.ts";
import { openLog } from "../../redaction/masked-log.ts";
import { serveBuiltin, serveForeground } from "../../server/serve.ts";
import { copyToPostgres } from "../../server/store/engines.ts";
import type { Main } from "../catalog.ts";
import { command, mainOf } from "../command.ts";
import { databaseOption, databaseUrlOf } from "../database-option.ts";
import { counted } from "../format.ts";
import { print, say } from "../terminal.ts";

interface Flags {
  host: string;
  port?: number;
  auth: boolean;
  publicUrl?: string;
  database?: string;
  copyFrom?: string;
  builtin?: boolean;
}

function hostArgument(text: string): string {
  if (/^[\w.:%[\]-]+$/.test(text)) return text.replace(/^\[(.*)\]$/, "$1");
  throw new InvalidArgumentError("The host must be an address or a name, such as 127.0.0.1 or 0.0.0.0.");
}

function portArgument(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("The port must be a number from 0 to 65535.");
}

function urlArgument(text: string): string {
  const url = normalizeUrl(text);
  if (url) return url;
  throw new InvalidArgumentError("It must be an http or https URL, such as https://lastword.example.com.");
}

async function copy(file: string, databaseUrl: string | null): Promise<void> {
  if (!databaseUrl)
    throw new Failure("--copy-from needs --database, or LASTWORD_DATABASE_URL, to copy into.", EXIT.usage);
  const { sessions, lines, tokens } = await copyToPostgres(file, databaseUrl);
  print(
    `Copied and checked ${counted(sessions, "session")}, ${counted(lines, "line")} and ${counted(tokens, "token")}.`,
  );
}

async function serve({ host, port, auth, publicUrl, database, copyFrom, builtin }: Flags): Promise<void> {
  const webFolder = join(__dirname, "..", "web");
  limitHeapGrowth();
  if (builtin) return serveBuiltin(webFolder);
  const databaseUrl = databaseUrlOf(database);
  if (copyFrom !== undefined) return copy(copyFrom, databaseUrl);
  const logToFile = openLog("server");
  await serveForeground({
    host,
    port,
    auth,
    publicUrl: publicUrl ?? null,
    databaseUrl,
    webFolder,
    log(message) {
      logToFile(message);
      say(message);
    },
    onListening(url, tokenSource) {
      print(`Listening at ${url}`);
      say(
        tokenSource ? `The token is in ${tokenSource}.` : "No token is needed: any user of this machine can connect.",
      );
      if (!isLoopback(host) && !publicUrl)
        say(`Other machines can reach it on ${host}, unencrypted. Put a TLS proxy in front.`);
      say(
        `${databaseUrl ? "Sessions are kept in PostgreSQL." : "Run `lastword open` for the dashboard."} Press Ctrl-C to stop.`,
      );
    },
  });
}

export const main: Main = mainOf(
  command("serve")
    .option("--host <host>", "the address to listen on", hostArgument, "127.0.0.1")
    .option("--port <port>", "the port, or 0 for any free one (default: the last one picked)", portArgument)
    .option("--no-auth", "ask for no token (on loopback only)")
    .option("--public-url <url>", "where clients reach the server through a proxy", urlArgument)
    .addOption(databaseOption())
    .option("--copy-from <file>", "copy a server.db into the empty PostgreSQL database, check it, and exit")
    .addOption(new Option("--builtin").hideHelp())
    .action(serve),
);
