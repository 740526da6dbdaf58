// The way to the check whose failure holds a run.
import { Button } from "@mantine/core";
import { FlaskConical } from "lucide-react";
import { ownSource, type Run, type StepRecord, useSteps } from "../api/runs";
import { openCheckLog } from "./CheckLog";

const checkOf = (visit: StepRecord["visit"]) => ownSource(visit)?.check;

const placeOf = (address: string) => address.slice(0, address.lastIndexOf("/") + 1);

/** The latest that still stands, of the run's own steps or of those in the same item as `step`. */
export function failedCheckIn(records: StepRecord[], step = "") {
  const checked = records.filter(
    ({ visit, undone }) => !undone && checkOf(visit) && placeOf(visit.step.id) === placeOf(step),
  );
  const lastOfEach = new Set(new Map(checked.map(({ visit }) => [visit.step.id, visit])).values());
  return checked
    .map(({ visit }) => lastOfEach.has(visit) && checkOf(visit))
    .findLast((check) => check && !check.advisory && check.executed.exitCode !== 0);
}

export function FailedCheck({ run, step }: { run: Run; step?: string }) {
  const check = failedCheckIn(useSteps(run.id).data ?? [], step);
  return (
    check && (
      <Button variant="default" leftSection={<FlaskConical />} onClick={() => openCheckLog(run.id, check)}>
        Open the failed check
      </Button>
    )
  );
}
