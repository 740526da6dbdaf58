// What a run needs of a person, with the means to give it.
import { Checkbox, Group, Radio } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { CirclePause, MessageCircleQuestion, Unplug } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { of, type Question, type Run, type Stall, useTeamOfRun } from "../api/runs";
import { flagsOf, placed, wiresOut } from "../canvas/team";
import { Sentence } from "../parts/basics";
import { Composer } from "../parts/Composer";
import { Form } from "../parts/Form";
import { counted } from "../parts/format";
import { Markdown } from "../parts/Markdown";
import { type Pair, Pairs, toFlags } from "../parts/Pairs";
import { commandsIn } from "../parts/wording";
import { Call } from "./Call";
import { CONTROLS, ControlButton, type ControlName } from "./controls";
import { Ending } from "./Ending";
import { FailedCheck } from "./FailedCheck";
import { PullRequest } from "./PullRequest";
import { HeldCheck, Offers } from "./Refusals";
import { told } from "./steeringForms";

/** Of 200 items, dozens may be held up at once. Each shows its own under Items. */
const ITEM_NEEDS_SHOWN = 2;
const AFTER_A_CHECK: Stall["reason"][] = [
  "check-failed",
  "command-failed",
  "item-failed",
  "max-cycles",
  "no-progress",
  "no-route",
];

function Answering({ run, question }: { run: Run; question: Question }) {
  const [text, setText, forget] = useSessionStorage({
    key: `answer ${run.id} ${question.id}`,
    defaultValue: "",
    getInitialValueInEffect: false,
  });
  const [flags, setFlags] = useState<Pair[]>([]);
  const [onward, setOnward] = useState(false);
  const back = question.returnable && !onward;
  const leaving = wiresOut(useTeamOfRun(run.id).data, question.step);
  const asker = run.steps.find((step) => step.id === question.step);
  const answer = { text, question: question.id, flags: back ? {} : toFlags(flags), back, onward };
  return (
    <Call
      tone="warn"
      icon={MessageCircleQuestion}
      title={
        asker?.role === question.step && asker.kind === "wait"
          ? "Question"
          : `Question · ${placed(asker?.role ?? question.step, question.step)}`
      }
      since={question.since}
    >
      {question.summary && question.summary !== question.text && (
        <div className="muted">
          <Markdown>{question.summary}</Markdown>
        </div>
      )}
      <div className="question">
        <Markdown>{question.text}</Markdown>
      </div>
      <Form
        verb="Answer"
        send={() => told(body(api.POST("/api/runs/{run}/answer", { ...of(run.id), body: answer })))}
        onDone={forget}
        disabled={!text.trim()}
      >
        {question.approval && !back ? (
          <Radio.Group aria-label="Your answer" value={text} onChange={setText}>
            <Group gap="lg">
              <Radio size="xs" value="yes" label="Yes, go on" />
              <Radio size="xs" value="no" label="No, end the run" />
            </Group>
          </Radio.Group>
        ) : (
          <Composer label="Your answer" rows={2} value={text} onChange={setText} />
        )}
        {!back && (
          <Pairs
            noun="flag"
            fresh="true"
            names={flagsOf(leaving)}
            pairs={flags}
            onChange={setFlags}
            description={
              question.choices.length ? `Flags that take a connection: ${question.choices.join("; ")}` : undefined
            }
          />
        )}
        {question.returnable && (
          <Checkbox
            label="Send it on to the next step, and not back to the one that asked"
            checked={onward}
            onChange={(event) => setOnward(event.target.checked)}
          />
        )}
      </Form>
    </Call>
  );
}

function Detail({ stall: { reason, detail } }: { stall: Stall }) {
  // These hold what agents have reported.
  if (["max-cycles", "no-progress", "step-failed"].includes(reason)) return <Markdown>{detail}</Markdown>;
  return (
    <p className={reason === "read-only-broken" ? "text mono" : "text"}>
      <Sentence text={detail} />
    </p>
  );
}

/** The service words each remedy with its commands. Here each of those is a button. */
function Stalled({ run, stall }: { run: Run; stall: Stall }) {
  const controlFor = (command: string) =>
    command === "add-cycles" ? "add-cycle" : command in CONTROLS ? (command as ControlName) : undefined;
  const names = new Set(commandsIn(stall.remedy).flatMap((command) => controlFor(command) ?? []));
  const buttonSaysAll = names.size === 1 && /^(\w+ ){1,2}with `[^`]*`\.$/.test(stall.remedy);
  return (
    <Call tone={stall.needsYou ? "warn" : "muted"} icon={CirclePause} title={stall.meaning} since={stall.since}>
      {stall.until && <p className="text">Until {new Date(stall.until).toLocaleString()}</p>}
      {stall.detail && <Detail stall={stall} />}
      {!buttonSaysAll && (
        <p className="text muted">
          <Sentence text={stall.remedy} />
        </p>
      )}
      <div className="row wrap">
        {[...names].map((name, index) => (
          <ControlButton
            key={name}
            name={name}
            run={run}
            step={stall.step ?? undefined}
            variant={index ? "default" : "filled"}
          />
        ))}
        {AFTER_A_CHECK.includes(stall.reason) && <FailedCheck run={run} step={stall.step ?? undefined} />}
      </div>
    </Call>
  );
}

/** The questions and stalls of some of a run's steps. The run's own stalls have the step "". */
export function Needs({ run, about }: { run: Run; about: (step: string) => boolean }) {
  return (
    <>
      {run.questions
        .filter(({ step }) => about(step))
        .map((question) => (
          <Answering key={question.id} run={run} question={question} />
        ))}
      {run.stalls
        .filter(({ step }) => about(step ?? ""))
        .map((stall) => {
          const Shown = stall.reason === "check-refused" ? HeldCheck : Stalled;
          return <Shown key={`${stall.step} ${stall.reason}`} run={run} stall={stall} />;
        })}
    </>
  );
}

export function Attention({ run }: { run: Run }) {
  const held = [...new Set([...run.questions, ...run.stalls].map(({ step }) => step ?? ""))];
  const ofItems = held.filter((step) => run.itemLists.some((list) => step.startsWith(`${list}/`)));
  const leftToItems = new Set(ofItems.slice(ITEM_NEEDS_SHOWN));
  return (
    <>
      {run.unreachable && (
        <Call tone="warn" icon={Unplug} title={`No link to ${run.machine}. This is the last that was heard.`}>
          <p className="text">
            <Sentence text={run.unreachable} />
          </p>
        </Call>
      )}
      <Needs run={run} about={(step) => !leftToItems.has(step)} />
      {leftToItems.size > 0 && (
        <Call tone="warn" icon={CirclePause} title={`Held up too: ${counted(leftToItems.size, "step")} of its items.`}>
          <div className="row">
            <ControlButton name="items" run={run} />
          </div>
        </Call>
      )}
      <PullRequest run={run} />
      <Ending run={run} />
      <Offers run={run} />
    </>
  );
}
