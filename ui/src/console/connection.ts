// Joins a terminal to an agent's console, and joins it again whenever the link drops.
import type { Terminal } from "@xterm/xterm";
import { socketUrl } from "../api/client";

export type Standing = "connecting" | "live" | "recording";

const RETRY_MS = 500;
const NORMAL_CLOSURE = 1000;
const RESET = "\x1bc";
/** A WebSocket cannot be slowed. Past this much undrawn output we leave, and come back for the tail. */
const BACKLOG_BYTES = 2 * 2 ** 20;
/** Output is drawn this much at a time, with a pause in which other consoles and the keyboard get their turn. */
const SLICE_BYTES = 2 ** 14;

/** The host answers a program's questions. A viewer that did so too, as on every replay, would be typing. */
function ignoreQueries({ parser }: Terminal) {
  for (const query of [{ final: "n" }, { prefix: "?", final: "n" }, { intermediates: "$", final: "p" }]) {
    parser.registerCsiHandler(query, () => true);
  }
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (data) => data.includes("?"));
}

export function connect(terminal: Terminal, path: string, report: (standing: Standing) => void) {
  let socket: WebSocket;
  let timer: number;
  let slices: Uint8Array[] = [];
  let backlog = 0;
  let drawing = false;

  function draw() {
    const batch: Uint8Array[] = [];
    for (const before = backlog; slices[0] && before - backlog < SLICE_BYTES; slices.shift()) {
      batch.push(slices[0]);
      backlog -= slices[0].length;
    }
    drawing = batch.length > 0;
    const next = () => (slices.length ? setTimeout(draw) : draw());
    for (const slice of batch) terminal.write(slice, slice === batch.at(-1) ? next : undefined);
  }

  function send(input: object) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(input));
  }
  const sendSize = () => send({ rows: terminal.rows, columns: terminal.cols });
  function drop() {
    clearTimeout(timer);
    [slices, backlog] = [[], 0];
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
  function retry() {
    drop();
    report("connecting");
    timer = window.setTimeout(open, RETRY_MS);
  }
  function open() {
    socket = new WebSocket(socketUrl(`${path}?rows=${terminal.rows}&columns=${terminal.cols}`));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      terminal.write(RESET); // the scrollback is about to be replayed
      sendSize();
      report("live");
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      backlog += data.byteLength;
      for (let at = 0; at < data.byteLength; at += SLICE_BYTES)
        slices.push(new Uint8Array(data).subarray(at, at + SLICE_BYTES));
      if (backlog > BACKLOG_BYTES) retry();
      else if (!drawing) draw();
    };
    socket.onclose = ({ code }) => (code === NORMAL_CLOSURE ? report("recording") : retry());
  }

  ignoreQueries(terminal);
  terminal.onData((keys) => send({ keys }));
  terminal.onResize(sendSize);
  open();
  return drop;
}
