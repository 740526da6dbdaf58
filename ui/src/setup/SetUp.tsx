// Finds the project's test and set-up commands, tries them as a run would, and saves them once they pass.
import { Button } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { api, body, type Schemas, type Sent } from "../api/client";
import { reread } from "../api/project";
import { Loaded } from "../parts/basics";
import { openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { TextField } from "../parts/fields";
import { FirstFetch } from "../runs/noSandbox";
import { Notes, Outcome, type Trial } from "./Outcome";
import "./setup.css";

type Props = { project: string; proposal: Sent<Schemas["Proposal"]>; onDone: () => void };

function Commands({ project, proposal, onDone }: Props) {
  const params = { query: { project } };
  const found = proposal.candidates.map(({ check, setup }) => ({ check, setup }));
  const sources = proposal.candidates[0]?.sources;
  const [typed, setTyped] = useState<{ check: string; setup: string }>();
  const [trial, setTrial] = useState<Trial>();
  const [trying, setTrying] = useState(false);
  const request = useRef<AbortController>(undefined);
  useEffect(() => () => request.current?.abort(), []);
  const { check, setup } = typed ?? trial?.choice ?? found[0] ?? { check: "", setup: "" };

  const saving = useMutation({
    async mutationFn(choice: Schemas["Choice"]) {
      await body(api.PUT("/api/setup", { params, body: choice }));
      await reread("settings");
    },
    meta: { showsItsError: true },
  });
  async function tryThem() {
    request.current = new AbortController();
    const candidates = typed ? [typed] : found;
    setTrial(undefined);
    setTrying(true);
    const sent = api.POST("/api/setup/try", { params, body: { candidates }, signal: request.current.signal });
    const tried = await body(sent).finally(() => setTrying(false));
    setTrial(tried);
    if (tried.passed) await saving.mutateAsync(tried.choice);
  }
  const field = (name: "check" | "setup") => ({
    value: { check, setup }[name],
    onChange: (value = "") => setTyped({ check, setup, [name]: value }),
    disabled: trying || saving.isSuccess,
  });
  const saveAnyway = trial && !trial.passed && !saving.isSuccess && (
    <Button variant="default" disabled={!check.trim()} onClick={() => saving.mutate({ check, setup })}>
      Save anyway
    </Button>
  );

  return (
    <Form
      verb={saving.isSuccess ? "Done" : trial ? "Try again" : "Try and save"}
      send={async () => (saving.isSuccess ? onDone() : tryThem())}
      disabled={!check.trim()}
      beside={saveAnyway}
    >
      {sources && !typed && <p className="text muted">These were found in {sources.join(", ")}.</p>}
      <Notes notes={typed || trial ? [] : proposal.notes} />
      <TextField
        code
        lines
        label="Set-up"
        description="Installs the dependencies in each new worktree."
        {...field("setup")}
      />
      <TextField
        code
        lines
        label="Check"
        description="Runs the tests. Work that fails it is sent back."
        {...field("check")}
      />
      <p className="text muted set-up-status" role="status">
        {trying && "Trying them in a new worktree. That can take minutes, and closing this ends it."}
        {saving.isSuccess && "Saved in the project’s settings. Commit that file, to share it."}
        {saving.error?.message}
      </p>
      {trial && <Outcome project={project} trial={trial} />}
      <FirstFetch />
    </Form>
  );
}

function SetUp({ project, onDone }: Omit<Props, "proposal">) {
  const proposal = useQuery({
    queryKey: ["set-up", project],
    queryFn: () => body(api.GET("/api/setup", { params: { query: { project } } })),
    gcTime: 0,
    staleTime: Number.POSITIVE_INFINITY,
  });
  return <Loaded query={proposal}>{(found) => <Commands project={project} proposal={found} onDone={onDone} />}</Loaded>;
}

export const openSetUp = (project: string) =>
  openDialog("Set up this project", (close) => <SetUp project={project} onDone={close} />, "lg");
