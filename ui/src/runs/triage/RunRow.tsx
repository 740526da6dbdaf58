import { type MouseEvent, useEffect, useRef } from "react";
import { Link } from "react-router";
import { type Run, useKnownRun } from "../../api/runs";
import { Ago } from "../../parts/Ago";
import { Pill, WithCode } from "../../parts/basics";
import { baseName } from "../../parts/format";
import { Gist } from "../../parts/Markdown";
import { inShort } from "../../parts/wording";
import { currentSteps, progressOf, restsWatching, Status } from "../standing";
import type { Placed } from "./groups";

function whereItIs(run: Run) {
  const own = currentSteps(run).filter(({ id }) => !run.itemLists.some((list) => id.startsWith(`${list}/`)));
  return own.map(({ id, role }) => `${role}: ${progressOf(run, id)?.note}`).join(" · ");
}

/** The one thing to know of a run besides its status. */
function Latest({ run }: { run: Run }) {
  if (run.question) return <Gist text={run.question.text} />;
  const { stalled, outcome, landing } = run;
  const merged = landing?.mergedInto && outcome !== "failed" && `Merged into ${landing.mergedInto}`;
  const unfinished = outcome !== "failed" && run.unfinishedBecause.replace(/^Finish failed\. /, "");
  const watched = restsWatching(run) && run.pullRequest?.waitsFor;
  const told = stalled?.meaning || unfinished || merged || watched || run.outcomeReason || run.refusals[0]?.text;
  return <WithCode text={told ? inShort(told) : whereItIs(run)} />;
}

type Props = Placed & {
  isCursor: boolean;
  isSelected: boolean;
  showsProject: boolean;
  onClick: (event: MouseEvent) => void;
  onFocus: () => void;
  onSelect: (asRange: boolean) => void;
};

const TYPED_INTO = 'input:not([type="checkbox"]), textarea, select, [role="dialog"] *, [role="menu"] *';

export function RunRow({ run: listed, hasLeft, isCursor, isSelected, showsProject, ...on }: Props) {
  // No listing tells of a run that has left it.
  const run = useKnownRun(listed.id, hasLeft) ?? listed;
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (isCursor && !document.activeElement?.matches(TYPED_INTO)) link.current?.focus({ preventScroll: true });
  }, [isCursor]);
  const title = run.task || run.team;
  return (
    <div className="run-row" data-cursor={isCursor || undefined} data-left={hasLeft || undefined}>
      <label className="run-check">
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Select ${title}`}
          checked={isSelected}
          onChange={({ nativeEvent }) => {
            on.onSelect("shiftKey" in nativeEvent && nativeEvent.shiftKey === true);
            link.current?.focus({ preventScroll: true });
          }}
        />
      </label>
      <Link
        ref={link}
        className="plain"
        data-run={run.id}
        to={`/runs/${run.id}`}
        aria-current={isCursor || undefined}
        onClick={on.onClick}
        onFocus={on.onFocus}
      >
        <span className="run-title clip">
          <WithCode text={title} />
        </span>
        <span className="run-latest muted clip">
          <Latest run={run} />
        </span>
        <span className="run-origin muted clip">
          {[(showsProject || run.machine) && baseName(run.project), run.machine && `on ${run.machine}`, run.team]
            .filter(Boolean)
            .join(" · ")}
        </span>
        <span className="run-standing">
          {run.unreachable && <Pill tone="warn">No link</Pill>}
          <Status run={run} />
        </span>
        <span className="run-age">
          <Ago when={run.createdAt} />
        </span>
      </Link>
    </div>
  );
}
