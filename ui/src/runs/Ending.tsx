// How a run came out, where its work is, and the ways to land it.
import { CircleCheck, CircleDashed, CircleX, GitBranch } from "lucide-react";
import { Link } from "react-router";
import { isClosed, type Run } from "../api/runs";
import { Sentence } from "../parts/basics";
import { Call } from "./Call";
import { ControlButton } from "./controls";
import { FailedCheck } from "./FailedCheck";
import { OUTCOMES, restsWatching, unmergedNote } from "./standing";

const ENDINGS = {
  passed: ["The run has passed.", CircleCheck],
  unchecked: ["The run has reached its end, unchecked.", CircleDashed],
  failed: ["The run has failed.", CircleX],
  stuck: ["The run could not be finished.", CircleX],
  none: ["Left for you", GitBranch],
} as const;

function Choices({ run }: { run: Run }) {
  const failed = run.outcome === "failed";
  return (
    <>
      {run.agents.some((agent) => agent.console !== "closed") && (
        <p className="text muted">Its agents stay alive until you finish it.</p>
      )}
      <div className="row wrap">
        <ControlButton name="finish" run={run} variant={failed || run.branch ? "default" : "filled"} />
        <ControlButton name="merge" run={run} variant={!failed && run.branch ? "filled" : "default"}>
          {run.branch ? "Finish and merge…" : "Finish and commit…"}
        </ControlButton>
        <ControlButton name="review" run={run} />
        <ControlButton name="pr" run={run} />
        <ControlButton name="loop-back" run={run} variant={failed ? "filled" : "default"} />
        <ControlButton name="recheck" run={run} />
        {failed && <FailedCheck run={run} />}
      </div>
    </>
  );
}

export function Ending({ run }: { run: Run }) {
  const { outcome, landing } = run;
  const unmerged = unmergedNote(run);
  const kept = run.keptWork.filter((note) => note !== landing?.note);
  const looseEnds = [outcome ? run.unfinishedBecause : run.setbacks, unmerged, ...kept].filter(Boolean);
  if (!outcome && !(isClosed(run) && looseEnds.length)) return null;
  const isStuck = run.unfinishedBecause && outcome !== "failed";
  const [title, icon] = ENDINGS[isStuck ? "stuck" : (outcome ?? "none")];
  const tone = isStuck ? "bad" : OUTCOMES[outcome ?? "unchecked"][1];
  return (
    <Call tone={tone} icon={icon} title={title}>
      {outcome && (
        <p className="text">
          <Sentence text={run.outcomeReason} />
        </p>
      )}
      {looseEnds.map((note) => (
        <p key={note} className="text toned" data-tone="warn">
          <Sentence text={note} />
        </p>
      ))}
      {landing?.mergedInto && <p className="text muted">Its work is merged into {landing.mergedInto}.</p>}
      {run.continuedBy && (
        <p className="text muted">
          <Link to={`/runs/${run.continuedBy}`}>A later run</Link> has gone on with its work.
        </p>
      )}
      {!isClosed(run) && !restsWatching(run) && <Choices run={run} />}
      {isClosed(run) && (
        <div className="row wrap">
          {unmerged && (
            <>
              <ControlButton name="merge" run={run} variant={outcome && outcome !== "failed" ? "filled" : "default"} />
              <ControlButton name="review" run={run} />
              <ControlButton name="pr" run={run} />
            </>
          )}
          {outcome === "failed" && <FailedCheck run={run} />}
        </div>
      )}
    </Call>
  );
}
