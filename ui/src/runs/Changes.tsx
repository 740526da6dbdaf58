import { Button, NativeSelect } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { FileDiff, RotateCw } from "lucide-react";
import parseDiff, { type File } from "parse-diff";
import { useMemo, useState } from "react";
import { useSearchParams } from "react-router";
import { api, body } from "../api/client";
import { type Run, useSteps } from "../api/runs";
import { fullTitleOf } from "../canvas/team";
import { Empty, IconButton, Loaded } from "../parts/basics";
import { counted } from "../parts/format";

const LINES_AT_ONCE = 1500;
const FILES_AT_ONCE = 200;
const LINE_LENGTH = 2000;

function Lines({ file }: { file: File }) {
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const lines = file.chunks.flatMap((chunk) => [{ type: "hunk" as const, content: chunk.content }, ...chunk.changes]);
  return (
    <div className="mono">
      {lines.slice(0, limit).map((line, index) => (
        <div key={index} className="diff-line" data-type={line.type}>
          <span>{line.type === "del" ? line.ln : line.type === "normal" && line.ln1}</span>
          <span>{line.type === "add" ? line.ln : line.type === "normal" && line.ln2}</span>
          <span className="text">
            {line.content.slice(0, LINE_LENGTH)}
            {line.content.length > LINE_LENGTH && "…"}
          </span>
        </div>
      ))}
      {!lines.length && <p className="muted text diff-note">Binary, empty, or changed only in name or mode.</p>}
      {lines.length > limit && (
        <Button m="xs" variant="default" onClick={() => setLimit(limit * 2)}>
          Show more lines
        </Button>
      )}
    </div>
  );
}

function FileChange({ file, name, first }: { file: File; name?: string; first: boolean }) {
  const [open, setOpen] = useState(first);
  return (
    <details className="box diff" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code className="text">{name ?? (file.deleted ? file.from : file.to)}</code>{" "}
        <span className="muted">{file.new ? "new" : file.deleted && "deleted"}</span>{" "}
        <span className="toned" data-tone="good">
          +{file.additions}
        </span>{" "}
        <span className="toned" data-tone="bad">
          −{file.deletions}
        </span>
      </summary>
      {open && <Lines file={file} />}
    </details>
  );
}

function Patch({ patch, names }: { patch: string; names: string[] }) {
  const files = useMemo(() => parseDiff(patch), [patch]);
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  let lines = 0;
  return (
    <div className="diffs">
      {files.slice(0, limit).map((file, index) => {
        lines += file.additions + file.deletions;
        // A patch quotes odd names, and the list has them as they are.
        const name = names.length === files.length ? names[index] : undefined;
        return (
          <FileChange key={`${index} ${name}`} file={file} name={name} first={index === 0 || lines < LINES_AT_ONCE} />
        );
      })}
      {files.length > limit && (
        <Button variant="default" onClick={() => setLimit(limit * 2)}>
          Show more files
        </Button>
      )}
    </div>
  );
}

export function Changes({ run }: { run: Run }) {
  const [search, setSearch] = useSearchParams();
  const query = { visit: Number(search.get("visit")) || undefined, step: search.get("step") || undefined };
  const records = useSteps(run.id).data;
  // A diff costs a snapshot, so it is read again when a step ends and not at every change of the run.
  const diff = useQuery({
    queryKey: ["diff", run.id, query, run.path.length, run.moving, run.stalls.length, records?.length],
    queryFn: () => body(api.GET("/api/runs/{run}/diff", { params: { path: { run: run.id }, query } })),
    gcTime: 0,
  });
  const options = (records ?? [])
    .filter(({ visit }) => visit.before && visit.step.kind !== "team")
    .map(({ visit, undone }) => ({
      value: `${visit.id}`,
      label: `${fullTitleOf(visit.step)}, cycle ${visit.cycle}${undone ? " (undone)" : ""}`,
    }));
  return (
    <>
      <div className="row run-tools">
        <NativeSelect
          aria-label="Changes of"
          data={[{ value: "", label: "The whole run" }, ...(query.step ? [query.step] : []), ...options]}
          value={query.step ?? query.visit ?? ""}
          onChange={(event) => setSearch({ tab: "changes", visit: event.target.value }, { replace: true })}
        />
        <span className="muted grow">{diff.data && counted(diff.data.changedFiles.length, "file")}</span>
        <IconButton label="Read again" icon={RotateCw} onClick={() => diff.refetch()} />
      </div>
      {diff.data && diff.data.mixed.length > 0 && (
        <p className="text toned diff-note" data-tone="warn">
          A step changed the same lines as someone else, so only the run's changes from then on are shown in:{" "}
          {diff.data.mixed.join(", ")}
        </p>
      )}
      <Loaded query={diff}>
        {({ patch, changedFiles }) => {
          if (patch === null)
            return (
              <Empty icon={FileDiff} title="This diff is too large to show">
                Look at it with git, in the run's workspace.
              </Empty>
            );
          return changedFiles.length ? (
            <Patch patch={patch} names={changedFiles.map(({ path }) => path)} />
          ) : (
            <Empty icon={FileDiff} title="No file has changed" />
          );
        }}
      </Loaded>
    </>
  );
}
