// One control for several runs. It acts on exactly those that its dialog names.
import { Button, Group, Stack } from "@mantine/core";
import { X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { complain, tell } from "../../api/client";
import { control, dismissRun, isClosed, mergeRun, type Run } from "../../api/runs";
import { IconButton, Sentence, WithCode } from "../../parts/basics";
import { openDialog } from "../../parts/dialogs";
import { Form } from "../../parts/Form";
import { counted } from "../../parts/format";
import { CONTROLS, isOffered } from "../controls";
import { objectionTo } from "../landingForms";
import { awaitsApproval, Status } from "../standing";

type Bulk = {
  verb: string;
  done: string;
  effect: string;
  /** Why a run is left out. */
  leftOut: string;
  applies: (run: Run) => boolean;
  send: (run: Run) => Promise<unknown>;
  destructive?: boolean;
};

const BULK = {
  merge: {
    verb: "Merge",
    done: "Merged",
    effect: "Each is finished, and its work lands on the branch that it was cut from.",
    leftOut: "Work that has failed, is unfinished or has a pull request is merged one run at a time.",
    applies: (run) => isOffered(run, "merge") && !objectionTo(run),
    send: (run) => mergeRun(run.id),
  },
  finish: {
    verb: "Finish",
    done: "Finished",
    effect: "Their consoles close. Work on a branch of its own stays there, unless your settings land it.",
    leftOut: "Only a run at its end is finished here.",
    applies: (run) => isOffered(run, "finish") && Boolean(run.outcome),
    send: (run) => control(run.id, "finish", { onlyAtEnd: run.outcome !== "failed" }),
  },
  resume: {
    verb: "Resume",
    done: "Resumed",
    effect: "Each goes on from where it stopped.",
    leftOut: "A run that waits for your approval is resumed from its own screen.",
    applies: (run) => isOffered(run, "resume") && !awaitsApproval(run),
    send: (run) => control(run.id, "resume"),
  },
  dismiss: {
    verb: "Dismiss",
    done: "Dismissed",
    effect: "They leave the list, and those that are open are cancelled. Their work stays as it is.",
    leftOut: "They are dismissed already.",
    applies: (run) => !(run.dismissed && isClosed(run)),
    send: (run) => dismissRun(run.id),
    destructive: true,
  },
} satisfies Record<string, Bulk>;
export type BulkName = keyof typeof BULK;

/** The merge queue checks together what waits together, and a browser has few connections. */
const AT_ONCE = 3;

type Result = "sending" | "done" | Error;

function BulkForm({ bulk, chosen, onDone }: { bulk: Bulk; chosen: Run[]; onDone: () => void }) {
  const runs = chosen.filter(bulk.applies);
  const [results, setResults] = useState<Record<string, Result>>({});
  const isOpen = useRef(true);
  useEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );
  const note = (run: Run, result: Result) => setResults((before) => ({ ...before, [run.id]: result }));
  const left = runs.filter(({ id }) => results[id] !== "done");

  async function send() {
    const waiting = left.values();
    let refused = 0;
    async function work() {
      for (const run of waiting) {
        note(run, "sending");
        try {
          await bulk.send(run);
          note(run, "done");
        } catch (error) {
          refused += 1;
          note(run, error as Error);
          if (!isOpen.current) complain({ message: `${run.task || run.team}: ${(error as Error).message}` });
        }
      }
    }
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    if (refused) throw new Error(`${counted(refused, "run")} could not be ${bulk.done.toLowerCase()}.`);
  }

  return (
    <Form
      verb={`${bulk.verb} ${counted(left.length, "run")}`}
      send={send}
      onDone={onDone}
      disabled={!left.length}
      destructive={bulk.destructive}
      focused
    >
      <p className="text">{bulk.effect}</p>
      <ul className="box list bulk-runs">
        {runs.map((run) => {
          const result = results[run.id];
          return (
            <li key={run.id}>
              <Stack gap={2}>
                <div className="row">
                  <span className="grow clip">
                    <WithCode text={run.task || run.team} />
                  </span>
                  {typeof result === "string" ? (
                    <span className="muted fixed">{result === "done" ? bulk.done : "Under way…"}</span>
                  ) : (
                    <Status run={run} />
                  )}
                </div>
                {result instanceof Error && (
                  <p className="text toned" data-tone="bad">
                    <Sentence text={result.message} />
                  </p>
                )}
              </Stack>
            </li>
          );
        })}
      </ul>
      {runs.length < chosen.length && (
        <p className="text muted">
          This leaves out {counted(chosen.length - runs.length, "selected run")}. {bulk.leftOut}
        </p>
      )}
    </Form>
  );
}

export function openBulk(name: BulkName, chosen: Run[], onDone: () => void) {
  const bulk: Bulk = BULK[name];
  if (!chosen.some(bulk.applies)) return tell(`“${bulk.verb}” applies to none of the selected runs. ${bulk.leftOut}`);
  openDialog(
    `${bulk.verb} the selected runs`,
    (close) => (
      <BulkForm
        bulk={bulk}
        chosen={chosen}
        onDone={() => {
          close();
          onDone();
        }}
      />
    ),
    "lg",
  );
}

export function BulkBar({ chosen, onClear }: { chosen: Run[]; onClear: () => void }) {
  return (
    <Group gap={6} className="box bulk-bar" role="toolbar" aria-label="Selected runs">
      <b className="fixed">{chosen.length} selected</b>
      {(Object.keys(BULK) as BulkName[]).map((name) => {
        const { icon: Icon } = CONTROLS[name];
        return (
          <Button
            key={name}
            variant="default"
            leftSection={<Icon />}
            disabled={!chosen.some(BULK[name].applies)}
            onClick={() => openBulk(name, chosen, onClear)}
          >
            {BULK[name].verb}…
          </Button>
        );
      })}
      <IconButton label="Clear the selection" icon={X} onClick={onClear} />
    </Group>
  );
}
