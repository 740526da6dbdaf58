// One item: how it stands and, unfolded, its steps and what can be done with it.
import { Button } from "@mantine/core";
import { FileDiff, RotateCw, SquareTerminal, Trophy, X } from "lucide-react";
import { Link } from "react-router";
import { type Item, type Run, useSteps } from "../../api/runs";
import { titleOf } from "../../canvas/team";
import { Now } from "../../insights/Now";
import { Pill, Sentence, WithCode } from "../../parts/basics";
import { Gist, Markdown } from "../../parts/Markdown";
import { inShort } from "../../parts/wording";
import { Needs } from "../Attention";
import { ControlButton } from "../controls";
import { isListed, QUIET, Visit } from "../Steps";
import { currentSteps, progressOf } from "../standing";
import { dropItem, retryItem, takeItem } from "./itemForms";
import { inQueueNote } from "./Overview";
import { addressOf, toneOf, wordFor } from "./statuses";

const ACTIONS = [
  ["retry-item", "Retry…", RotateCw, retryItem],
  ["take-item", "Take its work…", Trophy, takeItem],
  ["drop-item", "Drop…", X, dropItem],
] as const;

function Details({ run, item }: { run: Run; item: Item }) {
  const address = addressOf(item);
  const records = useSteps(run.id).data?.filter((each) => each.visit.step.id.startsWith(`${address}/`)) ?? [];
  const agents = new Map(records.flatMap(({ visit }) => (visit.agent ? [[visit.agent, titleOf(visit.step)]] : [])));
  const facts = [item.provider, item.model, item.after.length && `after ${item.after.join(", ")}`].filter(Boolean);
  const link = (query: Record<string, string>) => ({ component: Link, to: `?${new URLSearchParams(query)}` });
  return (
    <div className="visit-body">
      <Markdown>{item.task}</Markdown>
      <p className="text muted">{facts.join(" · ")}</p>
      <p className="text muted">
        <Sentence text={item.note} />
      </p>
      <div className="visit-tools">
        {records.some(({ visit }) => visit.before) && (
          <Button {...QUIET} leftSection={<FileDiff />} {...link({ tab: "changes", step: address })}>
            Its work
          </Button>
        )}
        {[...agents].map(([id, role]) => (
          <Button {...QUIET} key={id} leftSection={<SquareTerminal />} {...link({ tab: "consoles", agent: id })}>
            Console of {role}
          </Button>
        ))}
        {["running", "waiting"].includes(item.status) && agents.size > 0 && (
          <ControlButton {...QUIET} name="tell" run={run} step={address}>
            Tell it…
          </ControlButton>
        )}
        {ACTIONS.filter(([name]) => item.controls.includes(name)).map(([name, label, Icon, act]) => (
          <Button {...QUIET} key={name} leftSection={<Icon />} onClick={() => act(run, item)}>
            {label}
          </Button>
        ))}
      </div>
      <div className="box item-needs">
        <Needs run={run} about={(step) => step.startsWith(`${address}/`)} />
      </div>
      <div>
        {records.filter(isListed).map((record) => (
          <Visit key={record.visit.id} run={run} record={record} latest={false} />
        ))}
      </div>
    </div>
  );
}

type Props = { run: Run; item: Item; isOpen: boolean; onToggle: (isOpen: boolean) => void };

export function ItemRow({ run, item, isOpen, onToggle }: Props) {
  const now = currentSteps(run).find(({ id }) => id.startsWith(`${addressOf(item)}/`));
  const progress = now && item.status !== "merging" && progressOf(run, now.id);
  return (
    <details
      className="item"
      open={isOpen}
      onToggle={({ target, currentTarget }) => target === currentTarget && onToggle(currentTarget.open)}
    >
      <summary>
        <span>
          <Pill tone={toneOf(run, item.status)}>{wordFor(item.status)}</Pill>
        </span>
        <b className="clip">{item.id}</b>
        <span className="clip muted desk-only">
          <Gist text={item.task} />
        </span>
        <span className="clip toned" data-tone={progress ? progress.tone : "muted"}>
          {progress ? `${now.role}: ${progress.note}` : (inQueueNote(item) ?? <WithCode text={inShort(item.note)} />)}
          {item.status === "running" && (
            <>
              {" "}
              <Now run={run} step={addressOf(item)} />
            </>
          )}
        </span>
      </summary>
      {isOpen && <Details run={run} item={item} />}
    </details>
  );
}
