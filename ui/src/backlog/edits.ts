import { changedFields, type Values } from "../parts/values";
import type { Assignee } from "./AssigneeField";

/** Only what was edited, since a run, an agent or another person may change the rest while a dialog is open. */
export function editsOf<Draft extends Values & Assignee>(first: Draft, draft: Draft) {
  const edited = changedFields(first, draft);
  return "team" in edited || "agent" in edited ? { ...edited, team: draft.team, agent: draft.agent } : edited;
}
