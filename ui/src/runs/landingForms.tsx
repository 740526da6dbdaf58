// Getting a run's work to a branch or a pull request.
import { Checkbox, NativeSelect, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, body } from "../api/client";
import { isClosed, mergeRun, of, type Run } from "../api/runs";
import { Sentence } from "../parts/basics";
import { Form } from "../parts/Form";
import { type FormProps, told } from "./steeringForms";

/** What speaks against its work. The service takes such work only with `anyway`. */
function faultOf(run: Run) {
  if (run.outcome === "failed") return `The run has failed. ${run.outcomeReason}`;
  if (run.status === "cancelled") return "The run was cancelled, so its work may be half done.";
  if (!run.outcome && run.failedSteps.length) return `A step or its check has failed: ${run.failedSteps.join(", ")}.`;
}

const unfitToMerge = (run: Run) =>
  faultOf(run) || (run.outcome || isClosed(run) ? "" : "The run has not reached an end, so it counts as failed.");

/** What speaks against merging it. */
export const objectionTo = (run: Run) =>
  unfitToMerge(run) || (run.pullRequest ? "The run has a pull request already." : undefined);

/** Some faults, such as a secret in the work, show only when the service refuses. Going on is then a second choice. */
function useOverrule(label: string, lastRefusal = "") {
  const [isOffered, offer] = useState(lastRefusal.includes("--anyway"));
  const [isChosen, choose] = useState(false);
  return {
    isChosen,
    field: isOffered && <Checkbox label={label} checked={isChosen} onChange={({ target }) => choose(target.checked)} />,
    hear(refusal: Error): never {
      if (refusal.message.includes("--anyway")) offer(true);
      throw refusal;
    },
  };
}

function Objection({ text }: { text?: string }) {
  return (
    text && (
      <p className="text toned" data-tone="bad">
        <Sentence text={text} />
      </p>
    )
  );
}

export function MergeForm({ run, onDone }: FormProps) {
  const [into, setInto] = useState("");
  const objection = objectionTo(run);
  const overrule = useOverrule(
    run.pullRequest ? "Merge it as it is" : "Merge anyway",
    objection ? "" : run.unfinishedBecause,
  );
  const anyway = Boolean(unfitToMerge(run)) || overrule.isChosen;
  const request = { into: into.trim() || null, anyway, despitePr: Boolean(run.pullRequest) };
  const verb = run.branch ? "Merge" : "Commit";
  return (
    <Form
      verb={anyway || objection ? `${verb} anyway` : verb}
      destructive={anyway || Boolean(objection)}
      focused={!objection}
      send={() => told(mergeRun(run.id, request).catch(overrule.hear))}
      onDone={onDone}
    >
      <Objection text={objection} />
      {!objection && (
        <p className="text">
          <Sentence text={run.outcomeReason} />
        </p>
      )}
      <p className="text">
        {!isClosed(run) && "The run is finished first. "}
        {run.branch
          ? `Its work on ${run.branch} will be merged${request.anyway ? " as it is. No check runs on the result." : ". If the run has a check, the result must pass it first."}`
          : "It worked in your checkout, so its changes are committed to your branch."}
      </p>
      {run.branch && (
        <TextInput
          label="Into another branch"
          description={`Left empty: ${run.landing?.into ?? "the branch that the run was cut from"}.`}
          value={into}
          onChange={({ target }) => setInto(target.value)}
        />
      )}
      {overrule.field}
    </Form>
  );
}

export function PullRequestForm({ run, onDone }: FormProps) {
  const fault = faultOf(run);
  const [watch, setWatch] = useState(false);
  const request = { anyway: Boolean(fault), watch };
  return (
    <Form
      verb={fault ? "Push and open anyway" : "Push and open"}
      destructive={Boolean(fault)}
      send={() => told(body(api.POST("/api/runs/{run}/pr", { ...of(run.id), body: request })))}
      onDone={onDone}
    >
      <Objection text={fault} />
      <p className="text">This commits the run's work and pushes it to a branch of its own. Nothing is merged.</p>
      {!isClosed(run) && !run.controls.includes("unwatch") && (
        <Checkbox
          label="Watch it until it is merged or closed"
          description="Red jobs, reviews and conflicts go back to the team, which pushes the fix and replies."
          checked={watch}
          onChange={({ target }) => setWatch(target.checked)}
        />
      )}
    </Form>
  );
}

export type AtEnd = "wait" | "finish" | "merge" | "pr" | "watch";

const PULL_REQUESTS = [
  { value: "pr", label: "Open a pull request" },
  { value: "watch", label: "Open and watch a pull request" },
];

type AtEndProps = { value: AtEnd; onChange: (value: AtEnd) => void; withPullRequests?: true | "watch" };

export function AtEndField({ value, onChange, withPullRequests }: AtEndProps) {
  return (
    <NativeSelect
      label="At the end"
      description="A run that has failed always waits for you."
      data={[
        { value: "wait", label: "Wait for me" },
        { value: "finish", label: "Finish" },
        { value: "merge", label: "Finish and merge" },
        ...PULL_REQUESTS.filter((each) => withPullRequests === true || withPullRequests === each.value),
      ]}
      value={value}
      onChange={({ target }) => onChange(target.value as AtEnd)}
    />
  );
}
