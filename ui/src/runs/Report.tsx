import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { of, type Run } from "../api/runs";
import { Loaded } from "../parts/basics";
import { Markdown } from "../parts/Markdown";

/** The screen's heading says what its title does. It escapes backticks for GitHub's sake, and here they mark code. */
const forTheScreen = (report: string) =>
  report.replace(/^# .*/, "").replace(/\\`([^`\n]+)\\`/g, (_, code: string) => `\`${code.replace(/\\(.)/g, "$1")}\``);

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
          <Markdown>{forTheScreen(markdown)}</Markdown>
        </div>
      )}
    </Loaded>
  );
}
