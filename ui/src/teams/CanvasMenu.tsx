import { Menu } from "@mantine/core";
import {
  ClipboardPaste,
  Copy,
  CopyPlus,
  type LucideIcon,
  Maximize2,
  Network,
  Plus,
  Scissors,
  SquareDashed,
  Trash2,
} from "lucide-react";
import type { Point } from "../canvas/geometry";
import type { Team } from "../canvas/team";
import { fitsOnAWire, type Spot } from "./edits";
import { piecesFor } from "./Palette";
import type { Actions } from "./useActions";

/** `adding` offers only new steps, as for a wire that was dropped on nothing. */
export type MenuRequest = { onScreen: Point; spot: Spot; adding?: boolean };
type Props = MenuRequest & {
  team: Team;
  actions: Actions;
  locked: boolean;
  onOpen: (step: string) => void;
  onArrange: () => void;
  onClose: () => void;
};

const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl ";

const item = (label: string, Icon: LucideIcon, act: () => void, keys?: string, disabled?: boolean) => (
  <Menu.Item
    key={label}
    leftSection={<Icon />}
    rightSection={keys && <span className="muted">{keys}</span>}
    disabled={disabled}
    onClick={act}
  >
    {label}
  </Menu.Item>
);

/** The menu of the selected steps, of a wire, or of the empty canvas. */
export function CanvasMenu({ onScreen, spot, adding, team, actions, locked, onOpen, onArrange, onClose }: Props) {
  const { picked, selection } = actions;
  const step = team.nodes.find(({ id }) => id === selection?.step);
  const onWire = spot.wire !== undefined;
  const pieces = piecesFor(team)
    .filter(({ piece }) => !onWire || fitsOnAWire(piece))
    .map(({ piece, label, icon }) => item(label, icon, () => actions.add(piece, spot)));
  // Over plain HTTP there is no `clipboard`, and the menu's Paste still has the copy.
  const copy = (text = actions.copy()) => void navigator.clipboard?.writeText(text).catch(() => {});
  const remove = item("Delete", Trash2, actions.remove, "Del");

  const ofSteps = [
    step?.team && item("Open its team", Maximize2, () => onOpen(step.id)),
    !locked && step && step.kind !== "end" && (
      <Menu.Sub key="add">
        <Menu.Sub.Target>
          <Menu.Sub.Item leftSection={<Plus />}>Add after</Menu.Sub.Item>
        </Menu.Sub.Target>
        <Menu.Sub.Dropdown>{pieces}</Menu.Sub.Dropdown>
      </Menu.Sub>
    ),
    item("Copy", Copy, () => copy(), `${MOD}C`),
    !locked && [
      item("Cut", Scissors, () => [copy(), actions.remove()], `${MOD}X`),
      item("Duplicate", CopyPlus, actions.duplicate, `${MOD}D`),
      remove,
    ],
  ];
  const ofCanvas = [
    item("Paste", ClipboardPaste, () => actions.paste(spot.at), `${MOD}V`, !actions.canPaste()),
    item("Select all", SquareDashed, actions.selectAll, `${MOD}A`),
    item("Auto layout", Network, onArrange),
  ];
  return (
    <Menu opened onClose={onClose} position="bottom-start" offset={2} width={200} returnFocus={false}>
      <Menu.Target>
        <button
          type="button"
          className="menu-anchor"
          style={{ left: onScreen.x, top: onScreen.y }}
          aria-label="Canvas menu"
        />
      </Menu.Target>
      <Menu.Dropdown>
        {picked.length && !adding ? (
          ofSteps
        ) : (
          <>
            <Menu.Label>{onWire ? "Insert a step" : "Add a step"}</Menu.Label>
            {pieces}
            {!adding && <Menu.Divider />}
            {!adding && (onWire ? remove : ofCanvas)}
          </>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}
