import { type ChildProcess, execFile, spawn } from "node:child_process";
import { errorCode, Failure } from "../base/errors.ts";
import { ensureFolder, homePath } from "../base/home.ts";

const SOCKET = "tmux.sock";
const MAX_SOCKET_PATH_BYTES = 100;
const TIMEOUT_MS = 10_000;
const OLDEST = { major: 3, minor: 2 };
const HOW_TO_INSTALL =
  "Managed sessions need tmux 3.2 or later. Install it with `sudo apt install tmux`, `sudo dnf install tmux` or " +
  "`brew install tmux`. Recording works without it.";
/** The server exits with its last session, so its absence is an answer and no error. A path may follow these words. */
const ABSENT =
  /^(no server running|server exited|lost server|no current target|can't find (session|pane|window)|error connecting.*\(No such file[^()/]*\)$)/m;

/** What was asked about does not exist. */
export class Absent extends Failure {}

/** The client of lastword's private tmux server. */
export class Tmux {
  private readonly env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    // With TMUX set, tmux refuses to attach from inside another tmux.
    this.env = { ...env, TMUX: undefined, TMUX_PANE: undefined };
  }

  /** Runs commands in order, and returns what they printed. No word may be a user's text: that goes in `input`. */
  run(commands: string[][], input?: string): Promise<string> {
    const words = commands.flatMap((command, index) => (index === 0 ? command : [";", ...command]));
    return this.exec([...serverOptions(), ...words], input);
  }

  /** The lines that one command prints, which are none if its target does not exist. */
  async lines(...command: string[]): Promise<string[]> {
    try {
      return (await this.run([command])).split("\n").slice(0, -1);
    } catch (error) {
      if (error instanceof Absent) return [];
      throw error;
    }
  }

  /** Fails unless tmux is there and works, so that a command can refuse before it changes anything. */
  async check(): Promise<void> {
    const version = (await this.exec(["-V"])).trim();
    const [major = OLDEST.major, minor = OLDEST.minor] = /(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
    if (major < OLDEST.major || (major === OLDEST.major && minor < OLDEST.minor)) {
      throw new Failure(`${version} is too old. ${HOW_TO_INSTALL}`);
    }
    await this.lines("list-sessions");
  }

  attach(name: string): ChildProcess {
    const args = [...serverOptions(), "attach-session", "-E", "-t", `=${name}`];
    return spawn("tmux", args, { cwd: ensureFolder(), env: this.env, stdio: "inherit" });
  }

  private exec(args: string[], input?: string): Promise<string> {
    const options = { cwd: ensureFolder(), env: this.env, timeout: TIMEOUT_MS, killSignal: "SIGKILL" } as const;
    return new Promise((resolve, reject) => {
      const child = execFile("tmux", args, options, (error, stdout, stderr) => {
        // tmux exits 0 when it cannot create its socket.
        if (!error && !/^error (creating|connecting)/.test(stderr)) return resolve(stdout);
        if (errorCode(error) === "ENOENT") return reject(new Failure(`tmux was not found. ${HOW_TO_INSTALL}`));
        const cause = stderr.trim() || (error?.killed ? "it did not answer" : `it exited with ${error?.code}`);
        const message = `tmux failed: ${cause}. Check tmux and its socket, ${homePath(SOCKET)}, and try again.`;
        reject(ABSENT.test(cause) ? new Absent(message) : new Failure(message));
      });
      child.stdin?.on("error", () => {}).end(input);
    });
  }
}

/** A socket's path is limited to about 104 bytes. Clients run in the home folder, so a long one can be relative. */
function serverOptions(): string[] {
  const socket = homePath(SOCKET);
  return ["-f", "/dev/null", "-S", Buffer.byteLength(socket) > MAX_SOCKET_PATH_BYTES ? SOCKET : socket];
}
