// Keeps a draft in step with its file: follows edits on disk, saves, and notices when both sides changed.
import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState } from "react";
import { api, body, cache } from "../api/client";
import { reread, type TeamDocument, useProject } from "../api/project";
import type { Team } from "../canvas/team";
import { same } from "../parts/values";
import type { Edit } from "./useDraft";

export function useSaving(file: TeamDocument, team: Team, edit: Edit) {
  const project = useProject();
  const [base, setBase] = useState({ revision: file.revision, team });
  const unsaved = !same(team, base.team);

  const saving = useMutation({
    async mutationFn(baseRevision: string | null) {
      const params = { path: { scope: file.scope, team: file.id }, query: { project } };
      const saved = await body(api.PUT("/api/teams/{scope}/{team}", { params, body: { team, baseRevision } }));
      await cache.cancelQueries({ queryKey: ["teams", file.scope, file.id] });
      cache.setQueryData(["teams", file.scope, file.id, project], saved);
      setBase({ revision: saved.revision, team });
      return saved;
    },
    onError: () => reread("teams"),
  });
  const changedOnDisk = file.revision !== base.revision && !saving.isPending;

  /** The draft that it replaces is one undo away. */
  function takeFile() {
    const theirs = file.team;
    if (!theirs) return;
    edit(() => theirs);
    setBase({ revision: file.revision, team: theirs });
  }
  const follow = useEffectEvent(takeFile);
  useEffect(() => {
    if (changedOnDisk && !unsaved && file.team) follow();
  }, [changedOnDisk, unsaved, file]);

  return {
    unsaved,
    busy: saving.isPending,
    conflict: changedOnDisk && (unsaved || !file.team),
    takeFile,
    save: () => saving.mutateAsync(base.revision),
    saveOver: (revision: string | null) => saving.mutate(revision),
  };
}
export type Saving = ReturnType<typeof useSaving>;
