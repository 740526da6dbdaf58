import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import {
  Bot,
  FlaskConical,
  FolderGit2,
  GitBranch,
  Globe,
  Hand,
  Lock,
  type LucideIcon,
  Maximize2,
  MessageCircleQuestion,
  Split,
  SquareTerminal,
  Users,
} from "lucide-react";
import { useProviders } from "../api/project";
import type { Tone } from "../parts/basics";
import { counted } from "../parts/format";
import { commandOf, doesWork, type Kind, type Step, titleOf } from "./team";

/** How a step or a wire stands: its findings in the editor, its progress in a run. */
export type Mark = { tone: Tone; note?: string; playing?: boolean };
export type StepNode = Node<{ step: Step; mark?: Mark; onOpen?: () => void }, "step">;

const BADGES: [string, LucideIcon, (step: Step) => unknown][] = [
  ["Read-only", Lock, (step) => step.readOnly],
  ["Own checkout", GitBranch, (step) => step.ownWorktree],
  ["Works on a branch that is kept", FolderGit2, (step) => step.worktree],
  ["Has a check", FlaskConical, (step) => step.kind === "agent" && step.check],
  ["Verifies in a browser", Globe, (step) => step.verifyInBrowser],
  ["Manual hand-off", Hand, (step) => step.handoff === "manual"],
];

const ICONS: Partial<Record<Kind, LucideIcon>> = { wait: MessageCircleQuestion, command: SquareTerminal, team: Users };

const UNDESCRIBED: Partial<Record<Kind, string>> = { agent: "Default agent", wait: "A question" };

function aboutOf(step: Step, cli = step.provider) {
  const { kind, each, team } = step;
  if (kind === "wait") return step.question;
  if (kind === "command") return commandOf(step);
  if (kind !== "team") return [cli, step.model].filter(Boolean).join(" · ");
  if (!each) return typeof team === "string" ? team : counted(team?.nodes.filter(doesWork).length ?? 0, "step");
  if (!each.length) return "No items yet";
  return `${typeof each === "string" ? "Each item" : counted(each.length, "item")} · keeps ${step.keep ?? "all"}`;
}

function Body({ step, mark, onOpen }: StepNode["data"]) {
  const cli = useProviders().data?.find(({ name }) => name === step.provider);
  if (!doesWork(step)) return <span className="clip">{titleOf(step)}</span>;
  const about = aboutOf(step, cli?.title);
  const KindIcon = step.each ? Split : (ICONS[step.kind] ?? Bot);
  return (
    <>
      <div className="card-title">
        <KindIcon />
        <span className="clip" title={titleOf(step)}>
          {titleOf(step)}
        </span>
        {onOpen && (
          <button
            type="button"
            className="card-open nodrag nopan"
            aria-label={`Open ${titleOf(step)}`}
            title="Open its team"
            onClick={(event) => {
              event.stopPropagation();
              onOpen();
            }}
          >
            <Maximize2 />
          </button>
        )}
      </div>
      <div className="card-foot">
        <span className={`clip grow ${mark?.note ? "toned" : ""}`}>
          {mark?.note || about || UNDESCRIBED[step.kind]}
        </span>
        {BADGES.filter(([, , has]) => has(step)).map(([name, Icon]) => (
          <span key={name} role="img" aria-label={name} title={name}>
            <Icon />
          </span>
        ))}
      </div>
    </>
  );
}

export function StepCard({ data, isConnectable }: NodeProps<StepNode>) {
  return (
    <div
      className="card"
      data-kind={data.step.kind}
      data-splits={data.step.each ? "" : undefined}
      data-tone={data.mark?.tone}
      data-playing={data.mark?.playing || undefined}
    >
      <Body {...data} />
      <Handle type="target" position={Position.Left} isConnectable={isConnectable} />
      <Handle type="source" position={Position.Right} isConnectable={isConnectable} />
    </div>
  );
}
