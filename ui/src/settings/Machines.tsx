import { Button, PasswordInput, Stack, TextInput } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Monitor, Server } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, body, type Schemas, type Sent } from "../api/client";
import { reread, useStatus, useTeams } from "../api/project";
import { Loaded, Pill, Sentence } from "../parts/basics";
import { Composer } from "../parts/Composer";
import { confirm, openDialog } from "../parts/dialogs";
import { Form } from "../parts/Form";
import { Group } from "../parts/fields";
import { counted } from "../parts/format";
import { MachineSettings } from "./MachineSettings";

type Machine = Sent<Schemas["Machine"]>;
const WAYS = { here: "This machine", ssh: "SSH", temporal: "Temporal" };

function RunThere({ machine, onDone }: { machine: Machine; onDone: () => void }) {
  const navigate = useNavigate();
  const teams = useTeams().data?.teams.filter(({ scope }) => scope !== "project") ?? [];
  const [task, setTask] = useState("");
  const [team, setTeam] = useState("");
  const [folder, setFolder] = useState("~/");
  async function start() {
    const launch = { team, folder, task, triggeredBy: { kind: "page" as const } };
    const there = () => new URLSearchParams({ machine: machine.id }).toString();
    const request = api.POST("/api/runs", { body: launch, querySerializer: there });
    navigate(`/runs/${(await body(request)).id}`);
  }
  return (
    <Form verb="Start" send={start} onDone={onDone} disabled={!team || !folder}>
      <Composer label="Task" placeholder="What should the team do?" rows={4} focused value={task} onChange={setTask} />
      <TextInput
        label="Project"
        description={`Its folder on ${machine.name}.`}
        value={folder}
        onChange={(event) => setFolder(event.target.value)}
      />
      <TextInput
        label="Team"
        description="A global team, a template, or a team of that project."
        list="travelling-teams"
        value={team}
        onChange={(event) => setTeam(event.target.value)}
      />
      <datalist id="travelling-teams">
        {teams.map(({ path, name }) => (
          <option key={path} value={name} />
        ))}
      </datalist>
    </Form>
  );
}

function Row({ machine }: { machine: Machine }) {
  const { id, name, via, unreachable, note, openRuns } = machine;
  const run = () => openDialog(`New run on ${name}`, (close) => <RunThere machine={machine} onDone={close} />, "lg");
  const remove = () =>
    confirm(`Remove ${name}?`, "Its runs leave your lists, and go on there.", "Remove", async () => {
      await body(api.POST("/api/machines/remove", { body: { name: id } }));
      reread("machines");
    });
  return (
    <li>
      <div className="row wrap">
        {via === "here" ? <Monitor /> : <Server />}
        <b className="clip">{name}</b>
        <Pill tone={via === "here" ? "accent" : "muted"}>{WAYS[via]}</Pill>
        {via !== "here" && <Pill tone={unreachable ? "warn" : "good"}>{unreachable ? "No link" : "Linked"}</Pill>}
        <span className="muted grow">{counted(openRuns, "open run")}</span>
        {via !== "here" && (
          <>
            <Button variant="default" onClick={run}>
              Run there…
            </Button>
            <Button variant="default" onClick={remove}>
              Remove…
            </Button>
          </>
        )}
      </div>
      {(unreachable ?? note) && (
        <p className="text muted">
          <Sentence text={unreachable ?? note ?? ""} />
        </p>
      )}
    </li>
  );
}

function AddHost() {
  const [host, setHost] = useState("");
  const [program, setProgram] = useState("");
  async function add() {
    await body(api.POST("/api/machines", { body: { host: host.trim(), program: program.trim() || "teamrun" } }));
    setHost("");
    reread("machines");
  }
  return (
    <Form verb="Add" send={add} disabled={!host.trim()}>
      <TextInput
        label="Host"
        placeholder="user@build-box"
        description="Your own ssh must reach it without a prompt, and teamrun must be installed there."
        value={host}
        onChange={(event) => setHost(event.target.value)}
      />
      <TextInput
        label="Where teamrun is there"
        placeholder="On the login shell's PATH"
        value={program}
        onChange={(event) => setProgram(event.target.value)}
      />
    </Form>
  );
}

function SharedKey() {
  const [key, setKey] = useState("");
  const own = useMutation({ mutationFn: () => body(api.POST("/api/machines/key", { body: {} })) });
  async function join() {
    await body(api.POST("/api/machines/key", { body: { key } }));
    setKey("");
    own.reset();
    reread("machines");
  }
  const show = (
    <Button variant="default" loading={own.isPending} onClick={() => own.mutate()}>
      Show this machine's key
    </Button>
  );
  return (
    <Form verb="Join" send={join} disabled={!key.trim()} beside={show}>
      <PasswordInput
        label="Key of another machine"
        description="Machines that share a key open each other's consoles and history, and share global teams."
        autoComplete="off"
        value={key}
        onChange={(event) => setKey(event.target.value)}
      />
      {own.data && <code className="text">{own.data.key}</code>}
    </Form>
  );
}

export function Machines() {
  const machines = useQuery({ queryKey: ["machines"], queryFn: () => body(api.GET("/api/machines")) });
  const temporal = useStatus().data?.temporal;
  return (
    <Stack className="settings" gap="sm">
      <Group title="Your machines">
        <Loaded query={machines}>
          {(all) => (
            <ul className="list" aria-label="Machines">
              {all.map((machine) => (
                <Row key={machine.id} machine={machine} />
              ))}
            </ul>
          )}
        </Loaded>
      </Group>
      <Group title="Add an SSH host">
        <AddHost />
      </Group>
      {temporal && !temporal.ui && (
        <Group title={`Your machines on ${temporal.address}`}>
          <SharedKey />
        </Group>
      )}
      <MachineSettings machines={machines.data?.filter(({ via }) => via !== "here").map(({ name }) => name)} />
    </Stack>
  );
}
