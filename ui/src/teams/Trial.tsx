import { useEffect, useRef, useState } from "react";
import { api, body, type Schemas, type Sent } from "../api/client";
import { useProject } from "../api/project";
import { type Team, titleOf } from "../canvas/team";
import { Pill } from "../parts/basics";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { duration } from "../parts/format";

type Tried = Sent<Schemas["Tried"]>;

const OF_THE_PROJECT: Record<string, string> = { "set-up": "Set-up", project: "The project's check" };

function Result({ tried, team }: { tried: Tried; team: Team }) {
  const { command, outcome, seconds, longestSilenceSeconds, tail } = tried;
  const own = team.nodes.find(({ id }) => id === tried.step);
  const step = own ? titleOf(own) : (OF_THE_PROJECT[tried.step] ?? tried.step);
  const passed = outcome === "passed";
  return (
    <section className="box padded" aria-label={step}>
      <div className="row wrap">
        <b>{step}</b>
        <Pill tone={passed ? "good" : "bad"}>{outcome}</Pill>
        <span className="muted">
          {duration(seconds)} · longest silence {duration(longestSilenceSeconds)}
        </span>
      </div>
      <pre className="mono text">{[`$ ${command}`, passed ? "" : tail].join("\n").trimEnd()}</pre>
    </section>
  );
}

function Trial({ team }: { team: Team }) {
  const project = useProject() ?? "";
  const [results, show] = useState<Tried[]>();
  const request = useRef<AbortController>(undefined);
  useEffect(() => () => request.current?.abort(), []);

  async function send() {
    show(undefined);
    request.current = new AbortController();
    const { signal } = request.current;
    show(await body(api.POST("/api/teams/try", { params: { query: { project } }, body: { team }, signal })));
  }

  return (
    <Form verb="Try" send={send}>
      <p className="text muted">
        This runs the project's set-up and each step's check on your files as they are. Closing this ends them.
      </p>
      {results?.length === 0 && <p className="text">There is no set-up or check command to try.</p>}
      {results?.map((tried, index) => (
        <Result key={index} tried={tried} team={team} />
      ))}
    </Form>
  );
}

export const openTrial = (team: Team) => openDialog("Try the checks", () => <Trial team={team} />, "lg");
