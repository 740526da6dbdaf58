// What the sandbox has refused a run, with one button for each answer.
import { Button, type ButtonProps } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { ShieldAlert } from "lucide-react";
import type { ReactNode } from "react";
import { api, body, type Schemas } from "../api/client";
import { of, type Run, type Stall } from "../api/runs";
import { Call } from "./Call";
import { openCheckLog } from "./CheckLog";
import { told } from "./steeringForms";

type Refusal = Run["refusals"][number];
type Change = Schemas["RunAllowanceChange"];

function Answer({ run, change, ...look }: { run: Run; change: Change; children: ReactNode } & ButtonProps) {
  const sending = useMutation({
    mutationFn: () => told(body(api.POST("/api/runs/{run}/allow", { ...of(run.id), body: change }))),
  });
  return <Button variant="default" loading={sending.isPending} onClick={() => sending.mutate()} {...look} />;
}

function Refused({ refusal }: { refusal: Refusal }) {
  return (
    <div className="grow refused">
      <p className="text">{refusal.text}</p>
      {refusal.warning && (
        <p className="text toned" data-tone="bad">
          {refusal.warning}
        </p>
      )}
    </div>
  );
}

function OneByOne({ run, refusals }: { run: Run; refusals: Refusal[] }) {
  return refusals.map((refusal) => (
    <fieldset className="row wrap refusal" key={refusal.name} aria-label={refusal.text}>
      <Refused refusal={refusal} />
      <div className="row wrap">
        <Answer run={run} size="compact-xs" change={{ allow: [refusal.name] }}>
          Allow for this project
        </Answer>
        <Answer run={run} size="compact-xs" change={{ allow: [refusal.name], scope: "run" }}>
          Allow for this run
        </Answer>
        <Answer run={run} size="compact-xs" change={{ ignore: [refusal.name] }}>
          Dismiss
        </Answer>
      </div>
    </fieldset>
  ));
}

export function HeldCheck({ run, stall }: { run: Run; stall: Stall }) {
  const held = run.refusals.filter((refusal) => refusal.holds.includes(stall.step ?? ""));
  const names = held.map((refusal) => refusal.name);
  const log = /([^/]+\.log)\.$/.exec(stall.detail)?.[1];
  const [only] = held.length === 1 ? held : [];
  return (
    <Call tone="warn" icon={ShieldAlert} title={stall.meaning} since={stall.since}>
      {only ? <Refused refusal={only} /> : <OneByOne run={run} refusals={held} />}
      <div className="row wrap">
        <Answer run={run} change={{ allow: names }} variant={held.some((each) => each.warning) ? "default" : "filled"}>
          {only ? "Allow" : "Allow all"} and check again
        </Answer>
        {only && (
          <Answer run={run} change={{ allow: names, scope: "run" }}>
            Allow for this run only
          </Answer>
        )}
        <Answer run={run} change={{ ignore: names }}>
          Count the check as failed
        </Answer>
        <Answer run={run} change={{ unconfinedChecks: true }}>
          Run checks without the sandbox
        </Answer>
      </div>
      <div className="row wrap">
        <span className="muted grow refused">
          The answer is remembered for this project, unless it is for this run.
        </span>
        {log && (
          <button type="button" className="link" onClick={() => openCheckLog(run.id, log)}>
            Open the check’s log
          </button>
        )}
      </div>
    </Call>
  );
}

export function Offers({ run }: { run: Run }) {
  const offers = run.refusals.filter((refusal) => !refusal.holds.length);
  if (!offers.length) return null;
  return (
    <Call tone="muted" icon={ShieldAlert} title="Refused by the sandbox" since={offers[0]?.since}>
      <OneByOne run={run} refusals={offers} />
    </Call>
  );
}
