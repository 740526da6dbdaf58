// What a run has written down: its timeline, its notes and its messages.
import { Button, Checkbox } from "@mantine/core";
import Anser from "anser";
import { MessagesSquare, NotebookPen } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { type Entry, of, type Run, useDetail, useTimeline } from "../api/runs";
import { Empty, Loaded, Pill, Sentence, type Tone, WithCode } from "../parts/basics";
import { clock } from "../parts/format";
import { Markdown } from "../parts/Markdown";
import { openCheckLog } from "./CheckLog";

const ENTRIES_AT_ONCE = 300;
const TONES: Record<string, Tone> = {
  entered: "accent",
  failed: "bad",
  "check-passed": "good",
  "check-failed": "bad",
  question: "warn",
  stalled: "warn",
  alert: "bad",
};

/** Entries that quote an agent or a question. */
const IN_MARKDOWN = ["completed", "question"];
/** Entries whose detail may hold a remedy. What a person has typed is never reworded. */
const OF_THE_SERVICE = ["stalled", "alert", "control", "workspace", "ended", "failed", "finished", "cancelled"];

function Said({ run, kind, text, detail }: Pick<Entry, "kind" | "text" | "detail"> & { run: string }) {
  if (IN_MARKDOWN.includes(kind))
    return (
      <>
        <Markdown>{text}</Markdown>
        <div className="muted">
          <Markdown>{detail}</Markdown>
        </div>
      </>
    );
  const more = kind.startsWith("check-") ? (
    <button type="button" className="link" onClick={() => openCheckLog(run, detail)}>
      Open its log
    </button>
  ) : OF_THE_SERVICE.includes(kind) ? (
    <Sentence text={detail} />
  ) : (
    <WithCode text={detail} />
  );
  return (
    <>
      <p className="text">
        <WithCode text={text} />
      </p>
      <p className="text muted">{kind === "tool" ? detail : more}</p>
    </>
  );
}

export function Timeline({ run }: { run: Run }) {
  const [tools, setTools] = useState(false);
  const [limit, setLimit] = useState(ENTRIES_AT_ONCE);
  const timeline = useTimeline(run.id);
  const entries = timeline.data?.filter((entry) => tools || entry.kind !== "tool").reverse() ?? [];
  return (
    <>
      <div className="row run-tools">
        <span className="muted grow">Newest first</span>
        <Checkbox label="Tool calls too" checked={tools} onChange={(event) => setTools(event.target.checked)} />
      </div>
      <Loaded query={timeline}>
        {() => (
          <ol className="timeline">
            {entries.slice(0, limit).map(({ id, at, kind, text, detail }) => (
              <li key={id} data-tone={TONES[kind] ?? "muted"}>
                <time className="muted mono" dateTime={at} title={new Date(at).toLocaleString()}>
                  {clock(at)}
                </time>
                <span className="dot" />
                <div className="grow">
                  <Said kind={kind} text={text} detail={Anser.ansiToText(detail)} run={run.id} />
                </div>
              </li>
            ))}
          </ol>
        )}
      </Loaded>
      {entries.length > limit && (
        <Button m="sm" variant="default" onClick={() => setLimit(limit * 2)}>
          Show earlier entries
        </Button>
      )}
    </>
  );
}

export function Notes({ run }: { run: Run }) {
  const [offset, setOffset] = useState(0);
  const notes = useDetail(run.id, ["notes", offset], () =>
    body(api.GET("/api/runs/{run}/notes", { params: { path: { run: run.id }, query: { offset } } })),
  );
  return (
    <Loaded query={notes}>
      {({ text }) => {
        const [header = "", ...page] = text.split("\n\n");
        const [start = 0, , total = 0] = header.match(/\d+/g)?.map(Number) ?? [];
        if (!total)
          return (
            <Empty icon={NotebookPen} title="No notes">
              Agents post here what the whole team should know.
            </Empty>
          );
        return (
          <div className="run-section">
            <div className="row">
              {start > 0 && (
                <Button variant="default" onClick={() => setOffset(total - start)}>
                  Earlier notes
                </Button>
              )}
              {offset > 0 && (
                <Button variant="default" onClick={() => setOffset(0)}>
                  Latest notes
                </Button>
              )}
            </div>
            <Markdown>{page.join("\n\n")}</Markdown>
          </div>
        );
      }}
    </Loaded>
  );
}

export function Messages({ run }: { run: Run }) {
  const letters = useDetail(run.id, ["messages"], () => body(api.GET("/api/runs/{run}/messages", of(run.id))));
  return (
    <Loaded query={letters}>
      {(all) =>
        all.length ? (
          <ul className="list">
            {all.map(({ at, sender, to, text, expectsReply }, index) => (
              <li key={index}>
                <div className="row wrap">
                  <b>
                    {sender} → {to.join(", ")}
                  </b>
                  {expectsReply && <Pill>Asks for a reply</Pill>}
                  <time className="muted mono" dateTime={at}>
                    {clock(at)}
                  </time>
                </div>
                <Markdown>{text}</Markdown>
              </li>
            ))}
          </ul>
        ) : (
          <Empty icon={MessagesSquare} title="No messages">
            In team mode, what agents write to each other shows here.
          </Empty>
        )
      }
    </Loaded>
  );
}
