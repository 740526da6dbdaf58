// Keeps a draft in step with its file: merges what is edited on disk, saves, and notices where the two clash.
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { api, body, cache, complain, Refusal } from "../api/client";
import { reread, type TeamDocument, useProject } from "../api/project";
import type { Team } from "../canvas/team";
import { versionOf } from "./keptDrafts";
import type { Draft } from "./useDraft";

function useMerge({ team, behind, catchUp }: Draft) {
  const { data, isPlaceholderData } = useQuery({
    queryKey: ["merge", behind && [behind.before.revision, behind.after.revision, team]],
    async queryFn() {
      if (!behind) return null;
      const versions = { base: behind.before.team, mine: team, theirs: behind.after.team };
      return body(api.POST("/api/teams/merge", { body: versions as never }));
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const merged = behind && !isPlaceholderData ? data : undefined;
  const take = (side: "withMine" | "withTheirs", chosen: boolean) => merged && catchUp(merged[side] as Team, chosen);
  const takeBoth = useEffectEvent(() => take("withMine", false));
  useEffect(() => {
    if (merged && !merged.clashes.length) takeBoth();
  }, [merged]);
  return {
    clashes: (behind && data?.clashes) || [],
    keepMine: () => take("withMine", true),
    takeTheirs: () => take("withTheirs", true),
  };
}

export function useSaving(file: TeamDocument, draft: Draft) {
  const project = useProject();
  const saving = useMutation({
    async mutationFn({ from, baseRevision }: { from: Draft; baseRevision: string | null }) {
      const params = { path: { scope: file.scope, team: file.id }, query: { project } };
      const save = {
        team: from.team,
        baseRevision,
        baseText: from.earlierText ?? (baseRevision ? "" : from.base.text),
      };
      const saved = await body(api.PUT("/api/teams/{scope}/{team}", { params, body: save }));
      await cache.cancelQueries({ queryKey: ["teams", file.scope, file.id] });
      cache.setQueryData(["teams", file.scope, file.id, project], saved);
      const version = versionOf(saved);
      if (version) from.saved(version);
    },
    meta: { showsItsError: true },
    onError(error) {
      reread("teams");
      const outdated = error instanceof Refusal && error.status === 409;
      complain(outdated ? { message: "Not saved, since the file has just changed. Look again, then save." } : error);
    },
  });
  const notice = useEffectEvent(draft.notice);
  useEffect(() => {
    const version = versionOf(file);
    if (version && !saving.isPending) notice(version);
  }, [file, saving.isPending]);

  return {
    ...useMerge(draft),
    busy: saving.isPending,
    save: () => saving.mutate({ from: draft, baseRevision: draft.base.revision }),
    /** With null, in place of a file that was deleted. */
    saveOver: (baseRevision: string | null) => saving.mutate({ from: draft, baseRevision }),
  };
}
export type Saving = ReturnType<typeof useSaving>;
