import { type HotkeyItem, useHotkeys } from "@mantine/hooks";
import { flushSync } from "react-dom";
import { useNavigate } from "react-router";
import { cache, complain, tell } from "../../api/client";
import { isClosed, type Run, stepsOf } from "../../api/runs";
import { unlessCovered } from "../../parts/Dialog";
import { openCheckLog } from "../CheckLog";
import { CONTROLS, type ControlName, isOffered, useControls } from "../controls";
import { failedCheckIn } from "../FailedCheck";
import { awaitsApproval } from "../standing";
import { type BulkName, openBulk } from "./bulk";
import type { Placed } from "./groups";
import type { Selection } from "./useSelection";

type List = {
  rows: Placed[];
  cursor?: string;
  setCursor: (id: string) => void;
  selection: Selection;
  isPreviewed: boolean;
  setPreviewed: (shown: boolean) => void;
};

/** Elsewhere the arrows scroll, and Enter and Space press a button. */
const isOnList = (event: KeyboardEvent) => event.target === document.body || isOnRow(event);
const isOnRow = ({ target }: KeyboardEvent) => target instanceof Element && target.matches("[data-run]");

export function useListKeys({ rows, cursor, setCursor, selection, isPreviewed, setPreviewed }: List) {
  const navigate = useNavigate();
  const controls = useControls();
  const at = rows.findIndex(({ run }) => run.id === cursor);
  const { run: listed, hasLeft } = rows[at] ?? {};

  const move = (by: number, selects?: boolean) => () => {
    const next = rows[Math.min(Math.max(at + by, 0), rows.length - 1)]?.run.id;
    if (!next) return;
    if (selects) selection.add([cursor ?? next, next]);
    setCursor(next);
  };
  const withRun = (act: (run: Run) => unknown) => () =>
    listed && act((hasLeft && cache.getQueryData<Run>(["run", listed.id])) || listed);

  function steerOne(run: Run, name: ControlName) {
    if (controls.isPending && controls.variables.run.id === run.id) return;
    if (name === "resume" && awaitsApproval(run))
      tell("Resuming this run approves what it stopped for, so no key does it.");
    else if (isOffered(run, name)) controls.mutate({ name, run });
    else tell(`“${CONTROLS[name].label.replace("…", "")}” does not apply to this run now.`);
  }
  const steer = (name: BulkName) =>
    selection.runs.length
      ? () => openBulk(name, selection.runs, selection.clear)
      : withRun((run) => steerOne(run, name));
  function answer(run: Run) {
    if (!run.question) return tell("This run asks nothing.");
    flushSync(() => setPreviewed(true));
    document.querySelector<HTMLElement>('.preview form :is(textarea, [type="radio"])')?.focus();
  }
  async function openCheck(run: Run) {
    const check = failedCheckIn((await cache.fetchQuery(stepsOf(run.id))).steps);
    if (check) openCheckLog(run.id, check);
    else tell("This run has no failed check.");
  }

  const key = (keys: string, act: () => unknown, { repeats = false, onListOnly = false } = {}): HotkeyItem => [
    keys,
    (event) => {
      if ((event.repeat && !repeats) || (onListOnly && !isOnList(event))) return;
      // A dialog takes the focus a moment after it opens. Until then Enter would open the run under it.
      if (isOnRow(event)) event.preventDefault();
      unlessCovered(() => {
        event.preventDefault();
        act();
      })();
    },
    { preventDefault: false },
  ];
  useHotkeys([
    key("j", move(1), { repeats: true }),
    key("k", move(-1), { repeats: true }),
    key("arrowdown", move(1), { repeats: true, onListOnly: true }),
    key("arrowup", move(-1), { repeats: true, onListOnly: true }),
    key("shift+j", move(1, true), { repeats: true }),
    key("shift+k", move(-1, true), { repeats: true }),
    key(
      "enter",
      withRun((run) => navigate(`/runs/${run.id}`)),
      { onListOnly: true },
    ),
    key("space", () => setPreviewed(!isPreviewed), { onListOnly: true }),
    key(
      "x",
      withRun((run) => selection.toggle(run.id)),
    ),
    key("mod+a", selection.all, { onListOnly: true }),
    key("escape", selection.clear),
    key("a", withRun(answer)),
    key(
      "c",
      withRun((run) => openCheck(run).catch(complain)),
    ),
    key(
      "v",
      withRun((run) => steerOne(run, "review")),
    ),
    key(
      "t",
      withRun((run) => steerOne(run, isClosed(run) ? "follow-up" : "tell")),
    ),
    key("r", steer("resume")),
    key("f", steer("finish")),
    key("m", steer("merge")),
    key("e", steer("dismiss")),
  ]);
}
