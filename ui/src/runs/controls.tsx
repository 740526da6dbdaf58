// Everything that a person can do to a run, under the name that the command line has for it.
import { ActionIcon, Button, type ButtonProps, Menu } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import {
  ArrowRight,
  Ban,
  BellOff,
  Check,
  CheckCheck,
  CornerUpLeft,
  Ellipsis,
  EyeOff,
  FileDiff,
  FilePen,
  FlaskConical,
  Gauge,
  GitFork,
  GitMerge,
  GitPullRequestDraft,
  History,
  ListChecks,
  type LucideIcon,
  MessageSquare,
  MessageSquarePlus,
  MonitorX,
  Pause,
  Play,
  Plus,
  RefreshCw,
  RotateCcw,
  RotateCw,
  SquareTerminal,
  Undo2,
} from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { type NavigateFunction, useNavigate } from "react-router";
import { api, body, type Schemas } from "../api/client";
import { addCycles, control, dismissRun, isClosed, of, type Run } from "../api/runs";
import { IconButton } from "../parts/basics";
import { confirm, openDialog } from "../parts/dialogs";
import { ForkForm, LoopBackForm, RestoreForm, RewindForm, UndoForm } from "./goingBackForms";
import { MergeForm, PullRequestForm } from "./landingForms";
import { AddCyclesForm, BudgetForm, type FormProps, HandoffForm, told } from "./steeringForms";
import { FollowUpForm, TellForm } from "./talkingForms";

type Target = Omit<FormProps, "onDone">;
type Act = (target: Target, navigate: NavigateFunction) => unknown;
type Control = {
  label: string;
  icon: LucideIcon;
  act: Act;
  /** For one that the run's own `controls` do not speak of. */
  offered?: (run: Run) => boolean;
  /** It is a button in a stall's remedy, and not in the menu. */
  unlisted?: true;
};

const applies = (run: Run, control: string) => run.controls.some((each) => each === control);
const always = () => true;

const atOnce =
  (action: Schemas["Action"]): Act =>
  ({ run, step }) =>
    told(control(run.id, action, { step }));
const inForm =
  (title: string, Fields: ComponentType<FormProps>): Act =>
  (target) =>
    openDialog(title, (close) => <Fields {...target} onDone={close} />);

const finish: Act = ({ run }) => {
  const send = () => told(control(run.id, "finish"));
  return run.outcome
    ? send()
    : confirm(
        "Finish this run?",
        "It has not reached an end, so it counts as failed. Its consoles close.",
        "Finish",
        send,
      );
};
const cancel: Act = ({ run }) =>
  confirm("Cancel this run?", "Its agents and checks end now. Its work stays as it is.", "Cancel the run", () =>
    told(control(run.id, "cancel")),
  );
const dismiss: Act = ({ run }, navigate) => {
  async function send() {
    await told(dismissRun(run.id));
    if (location.pathname === `/runs/${run.id}`) navigate("/runs");
  }
  return isClosed(run)
    ? send()
    : confirm("Dismiss this run?", "It is cancelled and leaves the list. Its work stays as it is.", "Dismiss", send);
};
const again: Act = async ({ run }, navigate) =>
  navigate(`/runs/${(await body(api.POST("/api/runs/{run}/again", { ...of(run.id), body: {} }))).id}`);
const attach: Act = ({ run, step }, navigate) => {
  const agent = run.agents.find((each) => step && each.steps.includes(step))?.id ?? "";
  navigate(`/runs/${run.id}?${new URLSearchParams({ tab: "consoles", agent })}`);
};

export const CONTROLS = {
  attach: { label: "Open console", icon: SquareTerminal, act: attach, offered: always, unlisted: true },
  items: {
    label: "Items",
    icon: ListChecks,
    act: ({ run }, navigate) => navigate(`/runs/${run.id}?tab=items`),
    offered: always,
    unlisted: true,
  },
  review: {
    label: "Review",
    icon: FileDiff,
    act: ({ run }, navigate) => navigate(`/runs/${run.id}/review`),
    offered: (run) => run.workspace !== null,
  },
  "add-cycle": {
    label: "Add a cycle",
    icon: Plus,
    act: ({ run }) => told(addCycles(run.id, 1)),
    offered: (run) => applies(run, "add-cycles"),
    unlisted: true,
  },
  tell: { label: "Tell the team…", icon: MessageSquare, act: inForm("Tell the team", TellForm) },
  "follow-up": { label: "Follow up…", icon: MessageSquarePlus, act: inForm("Follow up", FollowUpForm) },
  pause: { label: "Pause", icon: Pause, act: atOnce("pause") },
  resume: { label: "Resume", icon: Play, act: atOnce("resume") },
  handoff: { label: "Hand off…", icon: ArrowRight, act: inForm("Hand off", HandoffForm) },
  "add-cycles": { label: "Add cycles…", icon: Plus, act: inForm("Add cycles", AddCyclesForm) },
  budget: { label: "Budget…", icon: Gauge, act: inForm("Budget", BudgetForm) },
  "loop-back": { label: "Loop back…", icon: CornerUpLeft, act: inForm("Loop back", LoopBackForm) },
  rewind: { label: "Rewind…", icon: History, act: inForm("Rewind", RewindForm) },
  fork: { label: "Fork…", icon: GitFork, act: inForm("Fork", ForkForm), offered: always },
  recheck: { label: "Check again", icon: FlaskConical, act: atOnce("recheck") },
  restore: { label: "Restore…", icon: RotateCcw, act: inForm("Restore", RestoreForm) },
  undo: { label: "Undo going back…", icon: Undo2, act: inForm("Undo going back", UndoForm) },
  "apply-edit": { label: "Apply the saved team and settings", icon: FilePen, act: atOnce("apply-edit") },
  "close-consoles": { label: "Close consoles", icon: MonitorX, act: atOnce("close-consoles") },
  pr: {
    label: "Pull request…",
    icon: GitPullRequestDraft,
    act: inForm("Open a draft pull request", PullRequestForm),
    offered: (run) => !run.moving,
  },
  watch: {
    label: "Look now",
    icon: RefreshCw,
    act: ({ run }) => told(body(api.POST("/api/runs/{run}/pr", { ...of(run.id), body: { watch: true } }))),
    offered: (run) => applies(run, "unwatch") && !run.moving && Boolean(run.outcome) && run.outcome !== "failed",
    unlisted: true,
  },
  unwatch: { label: "Stop watching", icon: BellOff, act: atOnce("unwatch") },
  again: { label: "Run again", icon: RotateCw, act: again, offered: always },
  finish: { label: "Finish", icon: Check, act: finish },
  merge: { label: "Merge…", icon: GitMerge, act: inForm("Land the run's work", MergeForm) },
  "finish-later": {
    label: "Finish at its end",
    icon: CheckCheck,
    act: ({ run }) => told(control(run.id, "finish", { onceEnded: true })),
  },
  cancel: { label: "Cancel…", icon: Ban, act: cancel },
  dismiss: { label: "Dismiss", icon: EyeOff, act: dismiss, offered: always },
} satisfies Record<string, Control>;
export type ControlName = keyof typeof CONTROLS;

export const isOffered = (run: Run, name: ControlName) =>
  (CONTROLS[name] as Control).offered?.(run) ?? applies(run, name);

export function useControls() {
  const navigate = useNavigate();
  return useMutation({
    mutationFn: async ({ name, ...target }: Target & { name: ControlName }) => CONTROLS[name].act(target, navigate),
  });
}

type ControlButtonProps = { name: ControlName; children?: ReactNode } & Target & ButtonProps;

/** Nothing, where the control does not apply. */
export function ControlButton({ name, run, step, cycle, children, ...look }: ControlButtonProps) {
  const controls = useControls();
  const { label, icon: Icon } = CONTROLS[name];
  if (!isOffered(run, name)) return null;
  return (
    <Button
      variant="default"
      leftSection={<Icon />}
      loading={controls.isPending}
      onClick={({ detail: clicks }) => clicks > 1 || controls.mutate({ name, run, step, cycle })}
      {...look}
    >
      {children ?? label}
    </Button>
  );
}

function OpenedMenu({ run }: { run: Run }) {
  const controls = useControls();
  return (
    <Menu defaultOpened>
      <Menu.Target>
        <IconButton autoFocus label="Controls" icon={Ellipsis} loading={controls.isPending} />
      </Menu.Target>
      <Menu.Dropdown>
        {Object.entries<Control>(CONTROLS)
          .filter(([name, each]) => !each.unlisted && isOffered(run, name as ControlName))
          .map(([name, each]) => (
            <Menu.Item
              key={each.label}
              py={5}
              leftSection={<each.icon />}
              onClick={() => controls.mutate({ name: name as ControlName, run })}
            >
              {each.label}
            </Menu.Item>
          ))}
      </Menu.Dropdown>
    </Menu>
  );
}

/** A menu is costly to set up and a list has many, so each waits for its first click. */
export function ControlMenu({ run }: { run: Run }) {
  const [wanted, setWanted] = useState(false);
  if (wanted) return <OpenedMenu run={run} />;
  return (
    <ActionIcon aria-label="Controls" aria-haspopup="menu" onClick={() => setWanted(true)}>
      <Ellipsis />
    </ActionIcon>
  );
}
