import { Button } from "@mantine/core";
import { Bot, CirclePlay, CircleStop, Merge, MessageCircleQuestion } from "lucide-react";
import type { Kind, Team } from "../canvas/team";

export const DRAGGED_KIND = "application/x-teamrun-step";

const KINDS = [
  { kind: "start", label: "Start", icon: CirclePlay },
  { kind: "agent", label: "Agent", icon: Bot },
  { kind: "wait", label: "Wait", icon: MessageCircleQuestion },
  { kind: "join", label: "Join", icon: Merge },
  { kind: "end", label: "End", icon: CircleStop },
] as const;

export function Palette({ team, onAdd }: { team: Team; onAdd: (kind: Kind) => void }) {
  const started = team.nodes.some((step) => step.kind === "start");
  return KINDS.slice(started ? 1 : 0).map(({ kind, label, icon: Icon }) => (
    <Button
      key={kind}
      variant="subtle"
      color="var(--mantine-color-text)"
      px={8}
      aria-label={`Add ${label.toLowerCase()}`}
      title="Drag it onto the canvas, or click"
      leftSection={<Icon />}
      draggable
      onDragStart={(event) => event.dataTransfer.setData(DRAGGED_KIND, kind)}
      onClick={() => onAdd(kind)}
    >
      {label}
    </Button>
  ));
}
