// Runs one command in Anthropic's sandbox runtime, and serves its proxy. The runtime's own command line would not
// tell what it refused, and turns a signal into exit code 0.
import { spawn } from "node:child_process";
import { enableCompileCache } from "node:module";
import { Socket } from "node:net";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [library, compiled, supervisorFd, commandFd] = process.argv.slice(2);
const supervisor = new Socket({ fd: Number(supervisorFd) });
const lines = createInterface({ input: supervisor })[Symbol.asyncIterator]();
let child;

function leave(code) {
  child?.kill("SIGKILL");
  process.exit(code);
}

function refuse({ host, port }) {
  const reason = "teamrun's sandbox does not allow this host. The user is asked about it in their inbox.";
  return new Promise((answer) => {
    supervisor.write(`${JSON.stringify({ host, port })}\n`, () => answer({ allow: false, reason }));
  });
}

// The command gets these signals too, and the sandbox must outlast its last words.
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
supervisor.on("error", () => leave(1));

// Importing node:http evaluates all that it exports. These would load an HTTP client that nothing here uses.
for (const name of ["WebSocket", "CloseEvent", "MessageEvent"]) delete process.getBuiltinModule("node:http")[name];
enableCompileCache(compiled);

try {
  const { SandboxManager } = await import(pathToFileURL(library));
  const { config, command } = JSON.parse((await lines.next()).value);
  await SandboxManager.initialize(config, refuse);
  const wrapped = await SandboxManager.wrapWithSandbox(command, "/bin/bash");
  child = spawn("/bin/sh", ["-c", `trap '' TERM INT HUP; exec ${wrapped}`], { stdio: [0, 1, 2, Number(commandFd)] });
  child.on("exit", (code, signal) => leave(code ?? 128 + constants.signals[signal]));
  for await (const line of lines) {
    SandboxManager.updateConfig({ ...config, network: { ...config.network, ...JSON.parse(line) } });
  }
} catch (error) {
  console.error(error.message);
}
leave(1);
