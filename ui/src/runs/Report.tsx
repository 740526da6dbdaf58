import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { of, type Run } from "../api/runs";
import { Loaded } from "../parts/basics";
import { Markdown } from "../parts/Markdown";

/** The screen's own heading says as much. */
const withoutTitle = (report: string) => report.replace(/^# .*/, "");

export function Report({ run }: { run: Run }) {
  const report = useQuery({
    queryKey: ["report", run.id, run.status, run.outcomeReason, run.keptWork, run.path.length, run.stalls.length],
    placeholderData: keepPreviousData,
    queryFn: () => body(api.GET("/api/runs/{run}/report", of(run.id))),
  });
  return (
    <Loaded query={report}>
      {({ markdown }) => (
        <div className="run-section report">
          <Markdown>{withoutTitle(markdown)}</Markdown>
        </div>
      )}
    </Loaded>
  );
}
