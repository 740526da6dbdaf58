// A person's edits of one settings file, laid over whatever the file holds now.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas, type Sent, tell } from "../api/client";
import { type Place, reread, useProject, within } from "../api/project";
import { words } from "../parts/format";
import { same, type Values } from "../parts/values";
import { merged, mergePatch, partAt } from "./changes";

export type File = Sent<Schemas["SettingsFile"]>;
export type Fault = File["faults"][number];

const CHANGED_MEANWHILE = new Error("The file was changed just now. You see both that change and yours: save again.");

export const placeOf = ({ location }: Fault) =>
  location.map((part, at) => (typeof part === "number" ? part + 1 : at ? part : words(part))).join(" › ");

export function useSettingsDraft(scope: Place, file: File) {
  const project = useProject();
  const [draft, setDraft] = useState<{ base: Values; mine: Values }>();
  const [refused, setRefused] = useState<{ of: Values; faults: Fault[] }>();
  const values = (draft ? merged(draft.base, draft.mine, file.written) : file.written) as Values;
  const changes = mergePatch(file.written, values);
  const unsaved = Object.keys(changes).length > 0;

  const saving = useMutation({
    meta: { showsItsError: true },
    async mutationFn(baseRevision: string) {
      const request = api.PATCH("/api/settings", { ...within(project), body: { scope, changes, baseRevision } });
      const { faults = [] } = ((await request.catch(() => {}))?.error ?? {}) as { faults?: Fault[] };
      await reread("settings");
      setRefused(faults.length ? { of: values, faults } : undefined);
      if (faults[0]) throw new Error(`Nothing was saved. ${placeOf(faults[0])} ${faults[0].complaint}`);
      await body(request);
      setDraft((last) => (last === draft ? undefined : last));
      tell("The settings are saved.");
    },
  });

  /** A fault is gone once the value that it is about has been edited. */
  const standing = (faults: Fault[], of: Values) =>
    faults.filter(({ location }) => same(partAt(of, location), partAt(values, location)));
  const inFile = standing(file.faults, file.written);
  return {
    values,
    unsaved,
    refused,
    inFile,
    faults: refused ? standing(refused.faults, refused.of) : inFile,
    error: unsaved && saving.error ? (saving.variables === file.revision ? saving.error : CHANGED_MEANWHILE) : null,
    busy: saving.isPending,
    change: (mine: unknown) => setDraft({ base: file.written, mine: (mine ?? {}) as Values }),
    save: () => saving.mutate(file.revision),
    discard() {
      setDraft(undefined);
      setRefused(undefined);
      saving.reset();
    },
  };
}
