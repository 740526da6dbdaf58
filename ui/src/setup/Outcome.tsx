// What came of trying a project's commands, with what the sandbox refused them.
import { Button } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { api, body, type Schemas, type Sent } from "../api/client";
import { Pill, Sentence } from "../parts/basics";
import { duration } from "../parts/format";
import { Log } from "../parts/Log";

export type Trial = Sent<Schemas["SetUpTrial"]>;

export function Notes({ notes }: { notes: string[] }) {
  return notes.map((note) => (
    <p className="text toned" data-tone="warn" key={note}>
      <Sentence text={note} />
    </p>
  ));
}

function Offer({ project, offer }: { project: string; offer: Trial["refused"][number] }) {
  const answering = useMutation({
    mutationFn: (answer: "allow" | "ignore") =>
      body(api.PATCH("/api/allowances", { params: { query: { project } }, body: { [answer]: [offer.name] } })),
  });
  const button = (answer: "allow" | "ignore", label: string) => (
    <Button variant="default" size="compact-xs" disabled={answering.isPending} onClick={() => answering.mutate(answer)}>
      {label}
    </Button>
  );
  return (
    <li className="row wrap">
      <div className="grow refused">
        <p className="text">The sandbox refused {offer.text}.</p>
        <p className="text toned" data-tone="bad">
          {offer.warning}
        </p>
      </div>
      {answering.isSuccess ? (
        <Pill>{answering.variables === "allow" ? "Allowed" : "Stays refused"}</Pill>
      ) : (
        <div className="row">
          {button("allow", "Allow for this project")}
          {button("ignore", "Keep refusing")}
        </div>
      )}
    </li>
  );
}

export function Outcome({ project, trial }: { project: string; trial: Trial }) {
  return (
    <>
      <ul className="box list set-up-outcome" aria-label="Outcome">
        {trial.tried.map(({ step, outcome, cutOff, seconds, tail }) => (
          <li key={step}>
            <div className="row">
              <b className="grow">{step === "check" ? "Check" : "Set-up"}</b>
              <span className="muted">{duration(seconds)}</span>
              {outcome === "passed" ? (
                <Pill tone="good">Passed</Pill>
              ) : (
                <Pill tone="bad">{cutOff ? "Cut off" : "Failed"}</Pill>
              )}
            </div>
            {outcome !== "passed" && tail && <Log text={tail} seeksFailure />}
          </li>
        ))}
        {trial.refused.map((offer) => (
          <Offer key={offer.name} project={project} offer={offer} />
        ))}
      </ul>
      <Notes notes={trial.notes} />
    </>
  );
}
