// Asking more of a run: while it is open, or in a follow-up.
import { NativeSelect } from "@mantine/core";
import { randomId, useSessionStorage } from "@mantine/hooks";
import { useRef, useState } from "react";
import { useNavigate } from "react-router";
import { api, body, Refusal, tell } from "../api/client";
import { of, useTeamOfRun } from "../api/runs";
import { titleOf } from "../canvas/team";
import { Composer } from "../parts/Composer";
import { Form } from "../parts/Form";
import { itemTitle } from "./items/statuses";
import { type FormProps, told } from "./steeringForms";

/** The text outlives its dialog. Sent again after a lost reply, it keeps its id and so counts once. */
function useMessage(key: string) {
  const [text, setText, forget] = useSessionStorage({ key, defaultValue: "", getInitialValueInEffect: false });
  const id = useRef(randomId("page-"));
  const renew = () => {
    id.current = randomId("page-");
  };
  async function send<Reply>(request: (message: { id: string; text: string }) => Promise<Reply>) {
    try {
      const reply = await request({ id: id.current, text });
      forget();
      return reply;
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) renew();
      throw error;
    }
  }
  function onChange(typed: string) {
    renew();
    setText(typed);
  }
  return { isEmpty: !text.trim(), field: { value: text, onChange, focused: true }, send };
}

export function TellForm({ run, step: given, onDone }: FormProps) {
  const message = useMessage(`tell ${run.id} ${given ?? ""}`);
  const [to, setTo] = useState(given ?? "");
  const agents = useTeamOfRun(run.id).data?.nodes.filter(({ kind }) => kind === "agent") ?? [];
  const send = () =>
    told(
      message.send((said) =>
        body(api.POST("/api/runs/{run}/tell", { ...of(run.id), body: { ...said, to: to || null } })),
      ),
    );
  return (
    <Form verb="Send" send={send} onDone={onDone} disabled={message.isEmpty}>
      <Composer label="What to change or keep in mind" {...message.field} />
      <NativeSelect
        label="To"
        description={
          run.outcome
            ? "The run is at its end, so this sends the work back."
            : "Agents at work hear it as soon as they can."
        }
        data={[
          { value: "", label: "The whole team" },
          ...(given ? [{ value: given, label: given.includes("/") ? itemTitle(given) : given }] : []),
          ...agents.map((agent) => ({ value: agent.id, label: titleOf(agent) })),
        ]}
        value={to}
        onChange={({ target }) => setTo(target.value)}
      />
    </Form>
  );
}

export function FollowUpForm({ run, onDone }: FormProps) {
  const message = useMessage(`follow-up ${run.id}`);
  const navigate = useNavigate();
  async function send() {
    const next = await message.send((said) =>
      body(api.POST("/api/runs/{run}/follow-up", { ...of(run.id), body: said })),
    );
    tell(next.message);
    navigate(`/runs/${next.id}`);
  }
  return (
    <Form verb="Start the follow-up" send={send} onDone={onDone} disabled={message.isEmpty}>
      <Composer label="What to do next" {...message.field} />
      <p className="text muted">A new run goes on with this one's work and, where it can, its agents' conversations.</p>
    </Form>
  );
}
