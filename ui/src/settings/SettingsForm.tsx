// One settings file as a form: its fields, what is wrong in it, and the bar that saves it.
import { Button } from "@mantine/core";
import { FolderPlus } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Schemas, Sent } from "../api/client";
import { type Place, useSettings } from "../api/project";
import { Empty, Loaded, Problem, Sentence } from "../parts/basics";
import { type Bound, Faults, HeldBack, partsOf, pointAtMistake, useHeldBackCount } from "../parts/fields";
import { LeaveGuard } from "../parts/LeaveGuard";
import { withoutPart } from "./changes";
import { type Fault, type File, placeOf, useSettingsDraft } from "./useSettingsDraft";

export type Settings = Schemas["Settings"];
/** Binds a key of the file. */
export type Setting = ReturnType<typeof partsOf<Settings>>;
type View = Sent<Schemas["SettingsView"]>;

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
            Take out
          </Button>
        </li>
      ))}
    </ul>
  );
}

type Props = { scope: Place; children: (setting: Setting, view: View) => ReactNode };

function FileForm({ scope, view, file, children }: Props & { view: View; file: File }) {
  const draft = useSettingsDraft(scope, file);
  const { values, change, refused, faults } = draft;
  const [heldBack, countHeldBack] = useHeldBackCount();
  const unsaved = draft.unsaved || heldBack > 0;
  const form = useRef<HTMLFormElement>(null);
  /** Fields are made anew when it changes, and forget their half-typed texts. */
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    if (refused) form.current?.querySelector(".mantine-InputWrapper-error")?.scrollIntoView({ block: "center" });
  }, [refused]);
  const bound: Bound<Settings> = {
    value: values,
    onChange: change,
    ...(scope === "project"
      ? { inherited: { ...view.defaults, ...view.user.written }, from: "General" }
      : { inherited: view.defaults }),
  };
  function discard() {
    draft.discard();
    setAttempt(attempt + 1);
  }
  return (
    <form
      ref={form}
      noValidate
      className="settings field-stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!pointAtMistake(event.currentTarget) && unsaved && !draft.busy) draft.save();
      }}
    >
      <FaultList faults={draft.inFile} onRemove={({ location }) => change(withoutPart(values, location))} />
      <Faults
        key={attempt}
        value={faults.map(({ location, complaint }) => ({ path: location.join("."), message: `This ${complaint}` }))}
      >
        <HeldBack value={countHeldBack}>{children(partsOf(bound), view)}</HeldBack>
      </Faults>
      <div className="settings-bar" data-unsaved={unsaved || undefined}>
        <Problem error={draft.error} />
        <div className="row">
          <code className="muted grow clip" title={file.path}>
            {file.path}
          </code>
          {unsaved && (
            <Button variant="default" onClick={discard}>
              Discard
            </Button>
          )}
          <Button type="submit" loading={draft.busy} disabled={!unsaved}>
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
