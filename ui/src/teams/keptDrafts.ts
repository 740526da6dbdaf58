// Unsaved edits, kept for each browser tab so that they outlast a reload.
import type { TeamDocument } from "../api/project";
import type { Team } from "../canvas/team";

/** A team's file, as it was when it could be read. */
export type Version = Omit<TeamDocument, "team"> & { team: Team };
type Kept = { team: Team; base: Version };

export const versionOf = (file?: TeamDocument | null): Version | undefined =>
  file?.team ? { ...file, team: file.team } : undefined;

export const keptDraft = (key: string): Kept | null => JSON.parse(sessionStorage.getItem(key) ?? "null");
export const forgetDraft = (key: string) => sessionStorage.removeItem(key);

export function keepDraft(key: string, kept: Kept) {
  try {
    sessionStorage.setItem(key, JSON.stringify(kept));
  } catch {
    // The storage is full. The browser still asks before a reload.
  }
}
