// The canvas with its tools, its findings and its side panel.
import { Divider } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { useReactFlow } from "@xyflow/react";
import { Network, Redo2, Undo2 } from "lucide-react";
import { type DragEvent, useRef, useState } from "react";
import { Canvas, type Editing } from "../canvas/Canvas";
import type { Point } from "../canvas/geometry";
import type { Kind, Selection } from "../canvas/team";
import { IconButton } from "../parts/basics";
import { unlessCovered } from "../parts/Dialog";
import * as edits from "./edits";
import { type Judgement, marksOf } from "./Findings";
import { DRAGGED_KIND, Palette } from "./Palette";
import { Panel } from "./Panel";
import type { useDraft } from "./useDraft";

type Props = { draft: ReturnType<typeof useDraft>; judgement: Judgement; locked: boolean };

export function Workbench({ draft, judgement, locked }: Props) {
  const { team, edit } = draft;
  const [selection, select] = useState<Selection>(null);
  const [fitKey, setFitKey] = useState(0);
  const { screenToFlowPosition } = useReactFlow();
  const area = useRef<HTMLElement>(null);

  const editing: Editing = {
    moveStep: (id, to, gesture) => edit((last) => edits.moveStep(last, id, to), `move ${id} ${gesture}`),
    moveWire: (index, to, gesture) => edit((last) => edits.moveWire(last, index, to), `move ${index} ${gesture}`),
    connect(from, to) {
      edit((last) => edits.addWire(last, from, to));
      select({ wire: team.edges.length });
    },
  };
  function add(kind: Kind, onScreen?: Point) {
    const { x, y, width, height } = (area.current as HTMLElement).getBoundingClientRect();
    const at = screenToFlowPosition(onScreen ?? { x: x + width / 2, y: y + height * 0.7 });
    const id = edits.freshId(team, kind);
    edit((last) => edits.addStep(last, { id, kind }, at));
    select({ step: id });
  }
  function drop(event: DragEvent) {
    const kind = event.dataTransfer.getData(DRAGGED_KIND);
    if (kind) add(kind as Kind, { x: event.clientX, y: event.clientY });
  }
  function remove() {
    if (!selection || locked) return;
    edit((last) =>
      selection.step === undefined ? edits.removeWire(last, selection.wire) : edits.removeStep(last, selection.step),
    );
    select(null);
  }
  function arrange() {
    edit(edits.arrange);
    setFitKey(fitKey + 1);
  }
  useHotkeys([
    ["mod+z", unlessCovered(draft.undo)],
    ["mod+shift+z", unlessCovered(draft.redo)],
    ["delete", unlessCovered(remove)],
    ["backspace", unlessCovered(remove)],
    ["escape", unlessCovered(() => select(null))],
  ]);

  return (
    <div className="workbench">
      <section
        className="workbench-area"
        aria-label="Graph"
        ref={area}
        onDragOver={(event) => event.preventDefault()}
        onDrop={drop}
      >
        {!locked && (
          <div className="box toolbox">
            <Palette team={team} onAdd={add} />
            <Divider orientation="vertical" mx={4} className="desk-only" />
            <IconButton label="Auto layout" icon={Network} onClick={arrange} />
            <IconButton label="Undo" icon={Undo2} disabled={!draft.canUndo} onClick={draft.undo} />
            <IconButton label="Redo" icon={Redo2} disabled={!draft.canRedo} onClick={draft.redo} />
          </div>
        )}
        <Canvas
          team={team}
          marks={marksOf(judgement.findings)}
          selection={selection}
          onSelect={select}
          editing={locked ? undefined : editing}
          fitKey={fitKey}
        />
      </section>
      <Panel
        team={team}
        edit={edit}
        locked={locked}
        selection={selection}
        onSelect={select}
        onConnect={editing.connect}
        onRemove={remove}
        judgement={judgement}
      />
    </div>
  );
}
