// What is selected on the canvas, and all that can be done with it: by key, by menu or by button.
import { useState } from "react";
import type { Point } from "../canvas/geometry";
import type { Selection, Team } from "../canvas/team";
import { type Clipping, clip, paste } from "./clipping";
import * as edits from "./edits";
import type { Edit } from "./useDraft";

/** For the menu's Paste, since a page may read the clipboard only on the browser's own Paste. */
let lastCopied: Clipping | undefined;

export function useActions(team: Team, edit: Edit) {
  const [chosen, choose] = useState<{ steps: string[]; wire?: number }>({ steps: [] });
  const picked = chosen.steps.filter((id) => team.nodes.some((step) => step.id === id));
  const [only] = picked.length === 1 ? picked : [];
  const wire = team.edges[chosen.wire ?? -1] && chosen.wire;
  const selection: Selection = only !== undefined ? { step: only } : wire !== undefined ? { wire } : null;

  const select = (next: Selection) => choose({ steps: next?.step === undefined ? [] : [next.step], wire: next?.wire });
  /** The steps that an edit has added are the selection. */
  function addTo(change: (team: Team) => Team) {
    const next = change(team);
    edit(() => next);
    choose({ steps: next.nodes.slice(team.nodes.length).map(({ id }) => id) });
  }
  function remove() {
    edit((last) => (wire === undefined ? edits.removeSteps(last, picked) : edits.removeWire(last, wire)));
    select(null);
  }

  return {
    picked,
    selection,
    select,
    remove,
    pick: (change: (ids: string[]) => string[]) => choose((last) => ({ steps: change(last.steps) })),
    selectAll: () => choose({ steps: team.nodes.map(({ id }) => id) }),
    add: (piece: edits.Piece, spot: edits.Spot) => addTo((last) => edits.addPiece(last, piece, spot)),
    connect(from: string, to: string) {
      edit((last) => edits.addWire(last, from, to));
      select({ wire: team.edges.length });
    },
    /** Returns the text for the clipboard. */
    copy() {
      lastCopied = clip(team, picked);
      return JSON.stringify(lastCopied, null, 2);
    },
    canPaste: () => Boolean(lastCopied),
    paste: (at?: Point, clipping = lastCopied) => clipping && addTo((last) => paste(last, clipping, at)),
    duplicate: () => addTo((last) => paste(last, clip(last, picked))),
  };
}
export type Actions = ReturnType<typeof useActions>;
