import { Button } from "@mantine/core";
import { Bot, CirclePlay, CircleStop, Merge, MessageCircleQuestion, Split, SquareTerminal, Users } from "lucide-react";
import type { Team } from "../canvas/team";
import type { Piece } from "./edits";

export const DRAGGED_PIECE = "application/x-teamrun-step";

const PIECES = [
  { piece: "start", label: "Start", icon: CirclePlay, about: "Where a run begins" },
  { piece: "agent", label: "Agent", icon: Bot, about: "A step that an agent plays" },
  { piece: "command", label: "Command", icon: SquareTerminal, about: "A shell command, with no agent" },
  { piece: "split", label: "Split", icon: Split, about: "A team for each item of a list, with their work merged" },
  { piece: "team", label: "Team", icon: Users, about: "A step that another team plays" },
  { piece: "wait", label: "Wait", icon: MessageCircleQuestion, about: "A question for you" },
  { piece: "join", label: "Join", icon: Merge, about: "Where parallel steps meet" },
  { piece: "end", label: "End", icon: CircleStop, about: "Where a run ends" },
] as const;

export const piecesFor = (team: Team) => PIECES.slice(team.nodes.some((step) => step.kind === "start") ? 1 : 0);

export function Palette({ team, onAdd }: { team: Team; onAdd: (piece: Piece) => void }) {
  return piecesFor(team).map(({ piece, label, icon: Icon, about }) => (
    <Button
      key={piece}
      variant="subtle"
      color="var(--mantine-color-text)"
      px={8}
      aria-label={`Add ${label.toLowerCase()}`}
      title={`${about}. Drag it onto the canvas or a wire, or click to add it after what is selected.`}
      leftSection={<Icon />}
      draggable
      onDragStart={(event) => event.dataTransfer.setData(DRAGGED_PIECE, piece)}
      onClick={() => onAdd(piece)}
    >
      {label}
    </Button>
  ));
}
