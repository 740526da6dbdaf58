// The ways back. Those that touch files first show what they would discard.
import { Checkbox, NativeSelect, Stack, Textarea } from "@mantine/core";
import { type ComponentProps, useState } from "react";
import { useNavigate } from "react-router";
import { api, body } from "../api/client";
import { control, of, useDetail, useSteps, useTeamOfRun } from "../api/runs";
import { doesWork, fullTitleOf } from "../canvas/team";
import { Points, Problem } from "../parts/basics";
import { Form } from "../parts/Form";
import { type FormProps, told } from "./steeringForms";

type Way = { action: "rewind" | "restore" | "undo" | "take"; step?: string; cycle?: number };

const FILES_LISTED = 100;
/** By what the steps did to the file. */
const FATES: Record<string, string> = { A: " (is deleted)", D: " (comes back)" };

/** It can be sent only once what it discards is on show. */
export function Discarding({ run, way, children, ...form }: FormProps & { way: Way } & ComponentProps<typeof Form>) {
  const { data, error, isFetchedAfterMount } = useDetail(run.id, ["discards", way], () =>
    body(api.GET("/api/runs/{run}/discards", { params: { path: { run: run.id }, query: way } })),
  );
  const found = isFetchedAfterMount && !error ? data : undefined;
  const files = found?.files.slice(0, FILES_LISTED).map(({ status, path }) => path + (FATES[status] ?? "")) ?? [];
  const more = (found?.files.length ?? 0) - files.length;
  return (
    <Form {...form} disabled={!found} destructive>
      {children}
      <Problem error={error} />
      {!found && !error && <p className="text muted">Looking at what this would discard…</p>}
      {found && (
        <Stack gap="xs" className="box padded" role="region" aria-label="What is discarded">
          <Points title="Steps that are undone" points={found.steps} />
          <Points title="Files that go back" points={more ? [...files, `and ${more} more`] : files} />
          <Points title="Commits that leave the branch" points={found.commits} />
          <Points title="Too large for a checkpoint, so left as they are" points={found.large} />
          <Points title="Also" points={found.notes} />
          <p className="text muted">
            {files.length ? "It is all saved first, and Undo brings it back." : "No file changes."}
          </p>
        </Stack>
      )}
    </Form>
  );
}

export function useReason() {
  const [text, setText] = useState("");
  const reason = (
    <Textarea
      label="Reason"
      description="What to do differently. Every later step is told."
      autosize
      minRows={2}
      maxRows={8}
      value={text}
      onChange={({ target }) => setText(target.value)}
    />
  );
  return { text, reason };
}

export function LoopBackForm({ run, step: given, onDone }: FormProps) {
  const own = useTeamOfRun(run.id).data?.nodes ?? [];
  const entered = useSteps(run.id).data?.map(({ visit }) => visit.step) ?? [];
  const isOpen = (id: string) => run.steps.some((each) => each.id.startsWith(id.slice(0, id.lastIndexOf("/") + 1)));
  const steps = [...new Map([...entered, ...own].map((each) => [each.id, each])).values()].filter(
    (each) => doesWork(each) && isOpen(each.id),
  );
  const [step = "", setStep] = useState(given ?? run.path[0]);
  const [confirmed, setConfirmed] = useState(false);
  const { text, reason } = useReason();
  return (
    <Form
      verb="Send the run there"
      send={() => told(control(run.id, "loop-back", { step, confirmed, text }))}
      onDone={onDone}
    >
      <NativeSelect
        label="Step"
        description="The files stay as they are, and every step gets one more cycle."
        data={steps.map((each) => ({ value: each.id, label: fullTitleOf(each) }))}
        value={step}
        onChange={(event) => setStep(event.target.value)}
      />
      {reason}
      {!run.path.includes(step) && !step.includes("/") && (
        <Checkbox
          label="It has never run. Go there all the same."
          checked={confirmed}
          onChange={(event) => setConfirmed(event.target.checked)}
        />
      )}
    </Form>
  );
}

function useCheckpoint({ run, step, cycle }: FormProps, description: string) {
  const visits =
    useSteps(run.id)
      .data?.filter(({ visit, undone }) => visit.checkpoint && !undone)
      .map(({ visit }) => visit) ?? [];
  const options = new Map(visits.map((visit) => [`${visit.step.id} ${visit.cycle}`, visit]));
  const [picked, pick] = useState(`${step} ${cycle}`);
  const value = options.has(picked) ? picked : ([...options.keys()].at(-1) ?? "");
  const visit = options.get(value);
  const data = [...options].map(([key, each]) => ({
    value: key,
    label: `${fullTitleOf(each.step)}, cycle ${each.cycle}`,
  }));
  return {
    point: { step: visit?.step.id ?? "", cycle: visit?.cycle },
    field: (
      <NativeSelect
        label="To before"
        description={description}
        data={data}
        value={value}
        onChange={(event) => pick(event.target.value)}
      />
    ),
  };
}

export function RewindForm(props: FormProps) {
  const { point, field } = useCheckpoint(props, "The run and its files go back, and it goes on from there.");
  const { text, reason } = useReason();
  if (!point.step) return <p className="text muted">No step has started.</p>;
  const rewind = () => told(control(props.run.id, "rewind", { ...point, text }));
  return (
    <Discarding {...props} way={{ action: "rewind", ...point }} verb="Rewind" send={rewind}>
      {field}
      {reason}
    </Discarding>
  );
}

export function ForkForm(props: FormProps) {
  const navigate = useNavigate();
  const { point, field } = useCheckpoint(
    props,
    "A new run starts from there, in a worktree of its own. This one is left as it is.",
  );
  const fork = async () =>
    navigate(`/runs/${(await body(api.POST("/api/runs/{run}/fork", { ...of(props.run.id), body: point }))).id}`);
  return (
    <Form verb="Fork" send={fork} onDone={props.onDone} disabled={!point.step}>
      {field}
    </Form>
  );
}

export function RestoreForm(props: FormProps) {
  const { run, step } = props;
  return (
    <Discarding
      {...props}
      way={{ action: "restore", step }}
      verb="Restore"
      send={() => told(control(run.id, "restore", { step }))}
    >
      <p className="text">The files go back to before the read-only step.</p>
    </Discarding>
  );
}

export function UndoForm(props: FormProps) {
  const undo = () => told(body(api.POST("/api/runs/{run}/undo", { ...of(props.run.id), body: {} })));
  return (
    <Discarding {...props} way={{ action: "undo" }} verb="Undo" send={undo}>
      <p className="text">The run and its files go back to before the last rewind or restore.</p>
    </Discarding>
  );
}
