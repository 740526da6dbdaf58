// The attempts of a race side by side, with what the judge said, to take one.
import { Button, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Trophy } from "lucide-react";
import { useMemo } from "react";
import { useParams } from "react-router";
import { type Item, ownSource, type Run, type StepRecord, useItems, useSteps } from "../api/runs";
import { Empty, Loaded, Pill } from "../parts/basics";
import { counted } from "../parts/format";
import { Gist, Markdown } from "../parts/Markdown";
import { CheckButton } from "../runs/CheckLog";
import { takeItem } from "../runs/items/itemForms";
import { addressOf } from "../runs/items/statuses";
import { DiffView } from "./DiffView";
import { LineCounts } from "./LineCounts";
import "./review.css";
import { type Diff, idOf, readDiff } from "./diffs";
import { FullWindow } from "./FullWindow";

const STANDINGS: Record<Item["status"], string> = {
  queued: "Not started",
  running: "At work",
  waiting: "Needs you",
  merging: "Finished",
  kept: "Taken",
  dropped: "Not taken",
  failed: "Failed",
};

const within = (records: StepRecord[], address: string) =>
  records.filter(({ visit }) => `${visit.step.id}/`.startsWith(`${address}/`));

function Work({ run, diff }: { run: string; diff: Diff }) {
  const items = useMemo(
    () => (diff.files ?? []).map((file) => ({ id: idOf(file), type: "diff" as const, fileDiff: file })),
    [diff],
  );
  return <DiffView key={diff.version} run={run} diff={diff} items={items} />;
}

function Attempt({ run, item, records }: { run: Run; item: Item; records: StepRecord[] }) {
  const step = addressOf(item);
  const diff = useQuery({
    queryKey: ["diff", run.id, step, records.length, item.status],
    queryFn: () => readDiff(run.id, { step }),
    enabled: records.length > 0,
    gcTime: 0,
    structuralSharing: false,
  });
  const own = records.flatMap(({ visit }) => ownSource(visit) ?? []);
  const check = own.findLast((each) => each.check)?.check;
  const files = diff.data?.files;
  const facts = [item.provider, item.model, files && counted(files.length, "file")].filter(Boolean);
  return (
    <section className="attempt" aria-label={`Attempt ${item.id}`}>
      <header>
        <div className="row">
          <Title order={2} className="clip">
            {item.id}
          </Title>
          <Pill tone={item.status === "kept" ? "accent" : item.status === "failed" ? "bad" : "muted"}>
            {STANDINGS[item.status]}
          </Pill>
          <span className="grow" />
          {item.controls.includes("take-item") && (
            <Button variant="default" leftSection={<Trophy />} onClick={() => takeItem(run, item)}>
              Take this…
            </Button>
          )}
        </div>
        <div className="row muted">
          <span className="clip">{facts.join(" · ")}</span>
          {files && <LineCounts files={files} />}
          {check && <CheckButton run={run.id} check={check} />}
        </div>
        <p className="text muted attempt-summary">
          <Gist text={own.at(-1)?.summary ?? item.task} />
        </p>
      </header>
      {records.length > 0 && <Loaded query={diff}>{(read) => <Work run={run.id} diff={read} />}</Loaded>}
    </section>
  );
}

function Attempts({ run, step }: { run: Run; step: string }) {
  const records = useSteps(run.id).data ?? [];
  const verdict = within(records, `${step}/judge`).findLast(({ report }) => report)?.report;
  return (
    <Loaded query={useItems(run.id)}>
      {(all) => {
        const items = all.filter((item) => item.step === step);
        if (!items.length) return <Empty icon={Trophy} title="This step has no attempts" />;
        return (
          <>
            {verdict && (
              <details className="verdict">
                <summary className="clip">
                  <b>The judge:</b> {verdict.featureSummary}
                </summary>
                <Markdown>{`${verdict.featureSummary}\n\n${verdict.details}`}</Markdown>
              </details>
            )}
            <div className="attempts">
              {items.map((item) => (
                <Attempt key={item.id} run={run} item={item} records={within(records, addressOf(item))} />
              ))}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

export default function CompareScreen() {
  const { "*": step = "" } = useParams();
  return <FullWindow>{(run) => <Attempts run={run} step={step} />}</FullWindow>;
}
