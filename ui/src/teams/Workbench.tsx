// The canvas with its tools, its menu and its side panel.
import { useWindowEvent } from "@mantine/hooks";
import { useReactFlow } from "@xyflow/react";
import { Network, Redo2, Undo2 } from "lucide-react";
import { type DragEvent, type MouseEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { Canvas, type Editing, partAt } from "../canvas/Canvas";
import type { Point } from "../canvas/geometry";
import { IconButton } from "../parts/basics";
import { CanvasMenu, type MenuRequest } from "./CanvasMenu";
import * as edits from "./edits";
import { type Judgement, marksOf } from "./Findings";
import { useLevel } from "./levels";
import { DRAGGED_PIECE, Palette } from "./Palette";
import { Panel } from "./Panel";
import { Rehearsal } from "./rehearsal/Rehearsal";
import { useRehearsal } from "./rehearsal/useRehearsal";
import { SeveralSteps } from "./SeveralSteps";
import { Trail } from "./Trail";
import { useActions } from "./useActions";
import { useCanvasKeys } from "./useCanvasKeys";
import type { Draft } from "./useDraft";

type Props = {
  draft: Draft;
  judgement: Judgement;
  locked: boolean;
  /** Zero while the rehearsal's panel is closed. It grows each time that the panel is asked for. */
  rehearsing: number;
  onEndRehearsal: () => void;
};

export function Workbench({ draft, judgement, locked: readOnly, rehearsing, onEndRehearsal }: Props) {
  const [path, setPath] = useState<string[]>([]);
  const level = useLevel(draft, path, judgement.findings);
  const { team, edit, trail, findings } = level;
  const locked = readOnly || Boolean(level.named);
  const actions = useActions(team, edit);
  const { picked, selection, select } = actions;
  const rehearsal = useRehearsal(draft.team);
  const [menu, setMenu] = useState<MenuRequest>();
  const [arranged, setArranged] = useState(0);
  /** While a step is dragged from the toolbox, with the wire that it would go on. */
  const [dropping, setDropping] = useState<{ wire?: number }>();
  useWindowEvent("dragend", () => setDropping(undefined));
  const { screenToFlowPosition } = useReactFlow();
  const area = useRef<HTMLElement>(null);
  const keys = useCanvasKeys(area, actions, draft, locked);
  const ids = trail.map(({ id }) => id);
  const deselect = useEffectEvent(() => select(null));
  useEffect(() => void (rehearsing && deselect()), [rehearsing]);

  function goTo(next: string[]) {
    setPath(next);
    select(null);
    area.current?.focus();
  }
  const open = (step: string) => goTo([...ids, step]);
  function arrange() {
    edit(edits.arrange);
    setArranged(arranged + 1);
  }
  function addToSelection(piece: edits.Piece) {
    const { x, y, width, height } = (area.current as HTMLElement).getBoundingClientRect();
    const near = screenToFlowPosition({ x: x + width / 2, y: y + height * 0.7 });
    actions.add(piece, { near, after: selection?.step, wire: selection?.wire });
  }
  function dragOver(event: DragEvent) {
    event.preventDefault();
    if (!event.dataTransfer.types.includes(DRAGGED_PIECE)) return;
    const wire = partAt(event.target)?.wire;
    if (!dropping || dropping.wire !== wire) setDropping({ wire });
  }
  function drop(event: DragEvent) {
    const piece = event.dataTransfer.getData(DRAGGED_PIECE) as edits.Piece;
    const at = screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const wire = partAt(event.target)?.wire;
    setDropping(undefined);
    if (piece && !locked) actions.add(piece, wire === undefined ? { at } : { near: at, wire });
  }
  function showMenu(event: MouseEvent) {
    const part = partAt(event.target);
    if (!(event.target as Element).closest(".canvas") || (locked && !part?.step)) return;
    event.preventDefault();
    if (!picked.includes(part?.step ?? "")) select(part);
    const onScreen = { x: event.clientX, y: event.clientY };
    const at = screenToFlowPosition(onScreen);
    setMenu({ onScreen, spot: part ? { near: at, after: part.step, wire: part.wire } : { at } });
  }
  const offerSteps = (onScreen: Point, spot: edits.Spot) => setMenu({ onScreen, spot, adding: true });
  const editing: Editing = {
    moveSteps: (places, gesture) => edit((last) => edits.moveSteps(last, places), `move ${picked} ${gesture}`),
    moveWire: (index, to, gesture) => edit((last) => edits.moveWire(last, index, to), `move ${index} ${gesture}`),
    connect: actions.connect,
    extend: (from, onScreen) => offerSteps(onScreen, { from, at: screenToFlowPosition(onScreen) }),
    insert: (wire, onScreen) => offerSteps(onScreen, { wire, near: screenToFlowPosition(onScreen) }),
  };

  return (
    <div className="workbench">
      <div className="workbench-main">
        {trail.length > 0 && <Trail root={draft.team.name} level={level} onGo={(depth) => goTo(ids.slice(0, depth))} />}
        <section
          className="workbench-area"
          aria-label="Graph"
          ref={area}
          tabIndex={-1}
          {...keys}
          onContextMenu={showMenu}
          data-dropping={dropping ? true : undefined}
          onDragOver={dragOver}
          onDrop={drop}
        >
          {!locked && (
            <div className="box toolbox">
              <Palette team={team} onAdd={addToSelection} />
              <div className="toolbox-tools">
                <IconButton label="Auto layout" icon={Network} onClick={arrange} />
                <IconButton label="Undo" icon={Undo2} disabled={!draft.canUndo} onClick={draft.undo} />
                <IconButton label="Redo" icon={Redo2} disabled={!draft.canRedo} onClick={draft.redo} />
              </div>
            </div>
          )}
          <Canvas
            team={team}
            marks={(rehearsing && rehearsal.marksIn(trail, team)) || marksOf(findings)}
            selection={dropping?.wire === undefined ? selection : { wire: dropping.wire }}
            onSelect={select}
            picking={actions}
            onOpen={open}
            editing={locked ? undefined : editing}
            fitKey={`${arranged} ${ids}`}
          />
        </section>
      </div>
      {menu && (
        <CanvasMenu
          {...menu}
          team={team}
          actions={actions}
          locked={locked}
          onOpen={open}
          onArrange={arrange}
          onClose={() => {
            setMenu(undefined);
            area.current?.focus();
          }}
        />
      )}
      {picked.length > 1 ? (
        <SeveralSteps team={team} actions={actions} locked={locked} />
      ) : rehearsing && !selection ? (
        <Rehearsal team={draft.team} rehearsal={rehearsal} onClose={onEndRehearsal} />
      ) : (
        <Panel
          key={ids.join("/")}
          team={team}
          edit={edit}
          locked={locked}
          selection={selection}
          onSelect={select}
          onConnect={actions.connect}
          onRemove={actions.remove}
          judgement={{ findings, fill: trail.length ? [] : judgement.fill }}
          onOpen={open}
          inner={trail.length > 0}
        />
      )}
    </div>
  );
}
