import "@xterm/xterm/css/xterm.css";
import "./console.css";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { useEffect, useRef, useState } from "react";
import { theme } from "../shell/theme";
import { connect, type Standing } from "./connection";

/** What a phone's keyboard lacks. */
const KEYS = { Esc: "\x1b", Tab: "\t", "⇧Tab": "\x1b[Z", "↑": "\x1b[A", "↓": "\x1b[B", "^C": "\x03", Enter: "\r" };
const NOTICES = { connecting: "Connecting…", recording: "Recording", live: "" };

// Dark in both themes: that is what the host tells a CLI, which picks its colours to suit.
const newTerminal = () =>
  new Terminal({
    allowProposedApi: true,
    fontFamily: theme.fontFamilyMonospace,
    fontSize: 12,
    scrollback: 10_000,
    minimumContrastRatio: 4.5,
    theme: { background: "#0c0d0f", foreground: "#e2e3e8" },
  });

export default function Console({ run, agent }: { run: string; agent: string }) {
  const frame = useRef<HTMLDivElement>(null);
  const holder = useRef<HTMLDivElement>(null);
  const current = useRef<Terminal>(null);
  const [standing, setStanding] = useState<Standing>("connecting");

  useEffect(() => {
    if (!holder.current) return;
    const terminal = newTerminal();
    const fit = new FitAddon();
    current.current = terminal;
    terminal.loadAddon(fit);
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = "11";
    terminal.open(holder.current);
    // Tab and Escape belong to the CLI, so the keyboard needs another way out.
    terminal.attachCustomKeyEventHandler((event) => {
      if (!(event.key === "Escape" && event.shiftKey)) return true;
      frame.current?.focus();
      return false;
    });
    fit.fit();
    const observer = new ResizeObserver(() => fit.fit());
    observer.observe(holder.current);
    const disconnect = connect(terminal, `/api/runs/${run}/consoles/${encodeURIComponent(agent)}`, setStanding);
    return () => {
      observer.disconnect();
      disconnect();
      terminal.dispose();
    };
  }, [run, agent]);

  return (
    <div className="console" data-standing={standing} ref={frame} tabIndex={-1}>
      <div className="console-screen" ref={holder} />
      <span className="console-notice" role="status">
        {NOTICES[standing]}
      </span>
      {standing === "live" && (
        <div className="console-keys phone-only">
          {Object.entries(KEYS).map(([name, keys]) => (
            <button
              key={name}
              type="button"
              onPointerDown={(event) => event.preventDefault()}
              onClick={() => current.current?.input(keys)}
            >
              {name}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
