// One settings file as a form: what it sets, what is wrong in it, and saving only what was edited.
import { Button } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { FolderPlus } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { api, body, Refusal, type Schemas, type Sent, tell } from "../api/client";
import { type Place, reread, useProject, useSettings, within } from "../api/project";
import { Empty, Loaded, Problem, Sentence } from "../parts/basics";
import { type Bound, Faults, partsOf, pointAtMistake } from "../parts/fields";
import { words } from "../parts/format";
import { LeaveGuard } from "../parts/LeaveGuard";
import { same, type Values } from "../parts/values";
import { merged, mergePatch, partAt, withoutPart } from "./changes";

export type Settings = Schemas["Settings"];
/** Binds a key of the file. */
export type Setting = ReturnType<typeof partsOf<Settings>>;
type View = Sent<Schemas["SettingsView"]>;
type File = View["user"];
type Fault = File["faults"][number];

const CHANGED_MEANWHILE = "The file was changed just now. The form shows both that change and yours: save again.";

const placeOf = ({ location }: Fault) =>
  location.map((part, at) => (typeof part === "number" ? part + 1 : at ? part : words(part))).join(" › ");

/** Every fault, also one that is on another tab or has no field. */
function FaultList({ faults, onRemove }: { faults: Fault[]; onRemove: (fault: Fault) => void }) {
  if (!faults.length) return null;
  return (
    <ul className="box list settings-faults" data-tone="bad" aria-label="Faults in the file">
      {faults.map((fault) => (
        <li className="row" key={fault.location.join()}>
          <span className="text grow">
            <b>{placeOf(fault)}</b> <Sentence text={fault.complaint} />
          </span>
          <Button variant="default" aria-label={`Take out ${placeOf(fault)}`} onClick={() => onRemove(fault)}>
            Take it out
          </Button>
        </li>
      ))}
    </ul>
  );
}

type Props = { scope: Place; children: (setting: Setting, view: View) => ReactNode };

function FileForm({ scope, view, file, children }: Props & { view: View; file: File }) {
  const project = useProject();
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState<{ base: Values; mine: Values }>();
  const [refused, setRefused] = useState<{ of: Values; faults: Fault[] }>();
  /** Fields are made anew when it changes, and forget their half-typed texts. */
  const [attempt, setAttempt] = useState(0);
  const values = (draft ? merged(draft.base, draft.mine, file.written) : file.written) as Values;
  const changes = mergePatch(file.written, values);
  const unsaved = Object.keys(changes).length > 0;
  const change = (mine: unknown) => setDraft({ base: file.written, mine: (mine ?? {}) as Values });

  const saving = useMutation({
    meta: { showsItsError: true },
    async mutationFn() {
      const request = api.PATCH("/api/settings", {
        ...within(project),
        body: { scope, changes, baseRevision: file.revision },
      });
      try {
        await body(request);
      } catch (error) {
        const { faults = [] } = ((await request.catch(() => {}))?.error ?? {}) as { faults?: Fault[] };
        setRefused({ of: values, faults });
        if (faults.length) throw new Error("Nothing was saved. Mend what is marked in red.");
        throw error instanceof Refusal && error.message.includes("changed after")
          ? new Error(CHANGED_MEANWHILE)
          : error;
      } finally {
        await reread("settings");
      }
      setRefused(undefined);
      setDraft((last) => (last === draft ? undefined : last));
      tell("The settings are saved.");
    },
  });
  useEffect(() => {
    const marked =
      refused?.faults.length && form.current?.querySelector(".mantine-InputWrapper-error, .settings-faults");
    if (marked) marked.scrollIntoView({ block: "center" });
  }, [refused]);

  /** A fault is gone once the value that it is about has been edited. */
  const standing = (faults: Fault[], of: Values) =>
    faults.filter(({ location }) => same(partAt(of, location), partAt(values, location)));
  const inFile = standing(file.faults, file.written);
  const faults = refused?.faults.length ? standing(refused.faults, refused.of) : inFile;
  const bound: Bound<Settings> = {
    value: values,
    onChange: change,
    ...(scope === "project"
      ? { inherited: { ...view.defaults, ...view.user.written }, from: "General" }
      : { inherited: view.defaults }),
  };
  function discard() {
    setDraft(undefined);
    setRefused(undefined);
    setAttempt(attempt + 1);
    saving.reset();
  }
  return (
    <form
      ref={form}
      noValidate
      className="settings field-stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!pointAtMistake(event.currentTarget) && unsaved && !saving.isPending) saving.mutate();
      }}
    >
      <FaultList faults={inFile} onRemove={({ location }) => change(withoutPart(values, location))} />
      <Faults
        key={attempt}
        value={faults.map(({ location, complaint }) => ({ path: location.join("."), message: `This ${complaint}` }))}
      >
        {children(partsOf(bound), view)}
      </Faults>
      <div className="settings-bar" data-unsaved={unsaved || undefined}>
        <Problem error={unsaved ? saving.error : null} />
        <div className="row">
          <code className="muted grow clip" title={file.path}>
            {file.path}
          </code>
          {unsaved && (
            <Button variant="default" onClick={discard}>
              Discard
            </Button>
          )}
          <Button type="submit" loading={saving.isPending} disabled={!unsaved}>
            Save
          </Button>
        </div>
      </div>
      <LeaveGuard unsaved={unsaved} />
    </form>
  );
}

/** A file that cannot be read keeps its form, and the draft in it, out of sight until it is mended. */
function Readable({ file, ...props }: Props & { view: View; file: File }) {
  const unreadable = file.problem !== null && !file.faults.length;
  const [lastRead, setLastRead] = useState(file);
  if (!unreadable && lastRead !== file) setLastRead(file);
  return (
    <>
      {unreadable && (
        <p className="box padded text settings settings-faults" data-tone="bad" role="alert">
          <Sentence text={`${file.problem} Mend it in your editor, and the form opens here.`} />
        </p>
      )}
      <div hidden={unreadable}>
        <FileForm {...props} file={lastRead} />
      </div>
    </>
  );
}

export function SettingsForm(props: Props) {
  return (
    <Loaded query={useSettings()}>
      {(view) => {
        const file = props.scope === "global" ? view.user : view.project;
        if (file) return <Readable key={file.path} {...props} view={view} file={file} />;
        return (
          <Empty icon={FolderPlus} title="No project">
            Add one from the menu at the top.
          </Empty>
        );
      }}
    </Loaded>
  );
}
