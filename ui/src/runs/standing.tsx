// How a run and its steps stand, in words and colours.
import { isClosed, type Run, type Stall } from "../api/runs";
import { Pill, type Tone } from "../parts/basics";
import { compact, duration, words } from "../parts/format";
import { inShort } from "../parts/wording";

const STATUSES: Record<Run["status"], [string, Tone]> = {
  running: ["Running", "accent"],
  waiting: ["Waiting", "warn"],
  blocked: ["Blocked", "bad"],
  paused: ["Paused", "warn"],
  "awaiting-finalization": ["Ready to finish", "muted"],
  finished: ["Finished", "muted"],
  cancelled: ["Cancelled", "muted"],
};

/** Only work that has passed a check is green. */
export const OUTCOMES: Record<NonNullable<Run["outcome"]>, [string, Tone]> = {
  passed: ["Passed", "good"],
  unchecked: ["Unchecked", "muted"],
  failed: ["Failed", "bad"],
};

function statusOf(run: Run): [string, Tone] {
  if (hasLanded(run)) return ["Merged", "muted"];
  if (run.continuedBy) return ["Continued", "muted"];
  if (run.status === "finished" && unmergedNote(run)) return ["Not merged", "muted"];
  if (run.status === "waiting" && run.question) return ["Asks you", "warn"];
  if (run.status === "waiting" && run.stalled?.needsYou) return [run.moving ? "Partly stalled" : "Stalled", "warn"];
  if (
    run.status === "running" &&
    run.steps.length &&
    run.steps.every(({ checking, kind }) => checking && kind !== "command")
  )
    return ["Checking", "accent"];
  return STATUSES[run.status];
}

function standingOf(run: Run): [string, Tone] {
  const [status, tone] = statusOf(run);
  const atAnEnd = run.status === "awaiting-finalization";
  const failed = run.outcome === "failed";
  if (atAnEnd && run.stalled) return failed ? ["Stalled · failed", "bad"] : ["Stalled", "warn"];
  if (restsWatching(run)) return ["Watching", "accent"];
  if (atAnEnd && run.moving) return ["Finishing", "accent"];
  if (run.unfinishedBecause && !failed) return ["Could not finish", "bad"];
  if (!run.outcome) return [status, tone];
  const [outcome, color] = OUTCOMES[run.outcome];
  return [atAnEnd ? outcome : `${status} · ${outcome.toLowerCase()}`, color];
}

export function Status({ run }: { run: Run }) {
  const [label, tone] = standingOf(run);
  return (
    <Pill tone={tone}>
      <span className="dot" />
      <span data-status={run.status} title={inShort(run.outcomeReason).replaceAll("`", "") || undefined}>
        {label}
      </span>
    </Pill>
  );
}

/** It waits for GitHub, and for nobody here. */
export const restsWatching = (run: Run) =>
  atItsEnd(run) && run.outcome !== "failed" && Boolean(run.pullRequest?.watching);
const APPROVED_BY_RESUME = ["read-only-broken", "review-items", "secret", "ci-changed"];
/** Resume then accepts something that a person must first have seen. */
export const awaitsApproval = (run: Run) => run.stalls.some(({ reason }) => APPROVED_BY_RESUME.includes(reason));

export const hasLanded = (run: Run) =>
  Boolean(run.landing?.mergedInto) || (isClosed(run) && run.pullRequest?.state === "merged");
export const atItsEnd = (run: Run) => run.status === "awaiting-finalization" && !run.stalled;
/** Another machine's run, of which no more is known than Temporal lists. */
export const onlyListed = (run: Run) => run.maxCycles === 0;
export const currentSteps = (run: Run) => (isClosed(run) ? [] : run.steps);

export const unmergedNote = ({ landing, continuedBy }: Run) =>
  landing && !landing.mergedInto && !landing.deleted && !continuedBy
    ? `Its work is on the branch ${landing.branch}, and is not merged.`
    : "";

/** That a step is done says nothing of its work, until the run has passed. */
export const doneTone = (run: Run): Tone => (run.outcome === "passed" ? "good" : "muted");

const STALLS: Partial<Record<Stall["reason"], string>> = {
  "max-cycles": "Out of cycles",
  "no-route": "No connection matches",
  "manual-handoff": "Waits for your hand-off",
  "check-refused": "Refused by the sandbox",
  "review-items": "Waits for your review",
  "red-base": "Fails without any item",
  "read-only-broken": "Changed files",
  "machine-fault": "Cannot go on",
  secret: "Holds a secret",
  "ci-changed": "Changes CI",
  "job-still-red": "A job still fails",
  "github-unreachable": "No link to GitHub",
  "pull-request-over": "Its pull request is over",
  trust: "Asks for trust",
  login: "Needs a login",
  "api-error": "Its model failed",
  "cli-error": "Its CLI failed",
  "cli-exited": "Its CLI exited",
  "half-typed": "Waits behind your typing",
  "with-person": "Waits for you",
};

const PHASES: Partial<Record<Run["steps"][number]["phase"], string>> = {
  completed: "Handing off",
  calling: "Working",
  offered: "Waits to merge",
};

type Progress = { tone: Tone; note: string; active: boolean };

/** `cycles` is how often the step has run. The run's path also counts the times that a rewind has undone. */
export function progressOf(
  run: Run,
  id: string,
  cycles = run.path.filter((each) => each === id).length,
): Progress | undefined {
  const now = currentSteps(run).find((step) => step.id === id);
  const cycle = (now?.cycle || cycles) > 1 ? ` · cycle ${now?.cycle || cycles}` : "";
  const failed = run.failedSteps.includes(id);
  if (!now) {
    if (failed) return { tone: "bad", note: `Failed${cycle}`, active: false };
    if (run.status === "cancelled" && !run.outcome && run.path.at(-1) === id)
      return { tone: "muted", note: "Stopped", active: false };
    return cycles ? { tone: doneTone(run), note: `Done${cycle}`, active: false } : undefined;
  }
  const stall = run.stalls.find((each) => each.step === id);
  if (stall)
    return {
      tone: failed || now.phase === "blocked" ? "bad" : "warn",
      note: STALLS[stall.reason] ?? words(stall.reason),
      active: true,
    };
  if (now.phase === "asking") return { tone: "warn", note: "Asks you", active: true };
  if (now.phase === "ended" && !now.checking) {
    const [note, tone] = OUTCOMES[run.outcome ?? "unchecked"];
    return { tone, note, active: false };
  }
  const items = run.items.filter(({ step }) => step === id);
  if (items.length && now.phase === "calling") {
    const done = items.filter(({ status }) => ["kept", "dropped", "failed"].includes(status)).length;
    const tone = items.some(({ status }) => status === "waiting") ? "warn" : "accent";
    return { tone, note: `${done} of ${items.length} done${cycle}`, active: true };
  }
  if (run.status === "paused" && now.phase === "preparing") return { tone: "warn", note: "Next", active: true };
  if (now.checking)
    return { tone: "accent", note: `${now.kind === "command" ? "Running" : "Checking"}${cycle}`, active: true };
  return {
    tone: "accent",
    note: `${PHASES[now.phase] ?? words(now.phase)}${cycle}`,
    active: true,
  };
}

const dollars = (cost: number) => `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

/** Unknown is never shown as zero. */
export function usageOf({ tokens, costUsd, seconds, partial, models }: Run["usage"]) {
  const least = partial ? "at least " : "";
  return [
    tokens === null ? "tokens unknown" : `${least}${compact(tokens)} tokens`,
    costUsd === null ? "cost unknown" : least + dollars(costUsd),
    duration(seconds),
    ...models,
  ].join(" · ");
}

/** Only what is known, for a place that has little room. */
export const spentOf = ({ costUsd, seconds, partial }: Run["usage"]) =>
  [costUsd !== null && `${partial ? "at least " : ""}${dollars(costUsd)}`, duration(seconds)]
    .filter(Boolean)
    .join(" · ");

export const budgetOf = ({ tokens, costUsd, time }: NonNullable<Run["budget"]>) =>
  [tokens && `${compact(tokens)} tokens`, costUsd && dollars(costUsd), time && duration(Number(time))]
    .filter(Boolean)
    .join(" · ");
