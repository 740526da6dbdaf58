import { Title } from "@mantine/core";
import { Link } from "react-router";
import { type Run, useRun } from "../../api/runs";
import { AtWork } from "../../insights/Now";
import { WithCode } from "../../parts/basics";
import { baseName } from "../../parts/format";
import { IN_A_LIST, ShortcutList } from "../../shell/shortcuts";
import { Attention } from "../Attention";
import { ControlMenu } from "../controls";
import { Steps } from "../Steps";
import { Status, spentOf } from "../standing";

function OfRun({ listed }: { listed: Run }) {
  const run = useRun(listed.id).data ?? listed;
  return (
    <>
      <div className="preview-head">
        <div className="row">
          <Title order={2} fz="lg" className="grow preview-title">
            <Link className="plain" to={`/runs/${run.id}`}>
              <WithCode text={run.task || run.team} />
            </Link>
          </Title>
          <ControlMenu run={run} />
        </div>
        <div className="row">
          <Status run={run} />
          <span className="muted clip">{[baseName(run.project), run.team, spentOf(run.usage)].join(" · ")}</span>
        </div>
      </div>
      <Attention run={run} />
      <AtWork run={run} />
      <Steps run={run} />
    </>
  );
}

/** It shows the run that a person chose, and never turns to another by itself. */
export function Preview({ run }: { run?: Run }) {
  return (
    <section className="preview" aria-label="Preview">
      {run ? (
        <OfRun key={run.id} listed={run} />
      ) : (
        <div className="preview-keys muted">
          <ShortcutList shortcuts={IN_A_LIST} />
        </div>
      )}
    </section>
  );
}
