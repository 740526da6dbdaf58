// A run's changes, to read and to comment on. It fills a tab of the run, or the window.
import { Button, NativeSelect } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Columns2, ListTree, Maximize2, RotateCw, Rows2, Sparkles } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { type Run, useSteps } from "../api/runs";
import { fullTitleOf } from "../canvas/team";
import { IconButton, Loaded } from "../parts/basics";
import { counted } from "../parts/format";
import { useOnPhone } from "../parts/phone";
import { SendDialog, written } from "./Comments";
import { LineCounts } from "./LineCounts";
import "./review.css";
import { type Diff, idOf, type Part, readDiff, stampOf } from "./diffs";
import { type Notebook, useNotebook } from "./notebook";
import { useSentReviews } from "./sent";

const PARTS = ["step", "visit", "since"];

/** The diff library is large, so it loads while the service works the diff out. Suspense would hold it back 300 ms. */
const useViewer = () =>
  useQuery({ queryKey: ["viewer"], queryFn: () => import("./Files"), staleTime: "static", structuralSharing: false });

/** What is shown stays until the person asks for the newer, so that no line moves while it is read. */
function useSteadyDiff(run: Run, part: Part, progress: unknown[]) {
  // A diff costs a snapshot, so it is read again when a step ends and not at every change of the run.
  const latest = useQuery({
    queryKey: ["diff", run.id, part, run.path.length, run.moving, run.stalls.length, ...progress],
    queryFn: () => readDiff(run.id, part),
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 0,
  });
  const [shown, setShown] = useState<Diff>();
  const isStale = latest.data && latest.data.version !== shown?.version;
  if (isStale && !shown?.files?.length) setShown(latest.data);
  async function readAgain() {
    const { data } = await latest.refetch();
    if (data && data.version !== shown?.version) setShown(data);
  }
  return { latest, shown, isStale, readAgain };
}

function PartChoice({ run, part, notebook }: { run: Run; part: Part; notebook: Notebook }) {
  const [search, setSearch] = useSearchParams();
  const visits = (useSteps(run.id).data ?? [])
    .filter(({ visit }) => visit.before && visit.step.kind !== "team")
    .map(({ visit, undone }) => ({
      value: `visit ${visit.id}`,
      label: `${fullTitleOf(visit.step)}, cycle ${visit.cycle}${undone ? " (undone)" : ""}`,
    }));
  const labels = new Map([
    ["", "The whole run"],
    ...(part.step ? [[`step ${part.step}`, part.step] as const] : []),
    ...(part.since ? [[`since ${part.since}`, "Since an earlier look"] as const] : []),
    ...(notebook.seenBefore ? [[`since ${notebook.seenBefore}`, "Since my last look"] as const] : []),
    ...(notebook.commentedOn ? [[`since ${notebook.commentedOn}`, "Since my review"] as const] : []),
  ]);
  function choose(choice: string) {
    const [name = "", ...value] = choice.split(" ");
    const others = [...search].filter(([each]) => !PARTS.includes(each));
    setSearch(name ? [...others, [name, value.join(" ")]] : others, { replace: true });
  }
  return (
    <NativeSelect
      aria-label="Changes of"
      className="review-part"
      data={[...[...labels].map(([value, label]) => ({ value, label })), ...visits]}
      value={
        Object.entries(part)
          .find(([, value]) => value)
          ?.join(" ") ?? ""
      }
      onChange={({ target }) => choose(target.value)}
    />
  );
}

type Props = { run: Run; fullWindow?: boolean };

function PartUnderReview({ run, part, fullWindow }: Props & { part: Part }) {
  const [notebook, note] = useNotebook(run.id);
  const onPhone = useOnPhone();
  const viewer = useViewer();
  const navigate = useNavigate();
  const [search] = useSearchParams();
  const [split, setSplit] = useLocalStorage({ key: "split diff", defaultValue: false, getInitialValueInEffect: false });
  const [treeShown, setTreeShown] = useState(Boolean(fullWindow) && !onPhone);
  const [sending, setSending] = useState(false);
  const kept = run.items.filter(({ status }) => status === "kept").length;
  const { latest, shown, isStale, readAgain } = useSteadyDiff(run, part, [kept]);

  const looked = useEffectEvent((seen: string) =>
    note((last) => (last.seen === seen ? {} : { seen, seenBefore: last.seen })),
  );
  const version = part.step || part.visit || shown?.files?.length === 0 ? undefined : shown?.version;
  useEffect(() => {
    if (version) looked(version);
  }, [version]);

  const reviews = useSentReviews(run);
  const visit = useSteps(run.id).data?.find((record) => record.visit.id === part.visit)?.visit;
  const files = shown?.files ?? [];
  const viewed = files.filter((file) => notebook.viewed[idOf(file)] === stampOf(file)).length;
  const comments = written(notebook).length;
  return (
    <div className="review">
      <div className="row review-tools">
        <IconButton
          label="File tree"
          icon={ListTree}
          aria-pressed={treeShown}
          onClick={() => setTreeShown(!treeShown)}
        />
        <PartChoice run={run} part={part} notebook={notebook} />
        {files.length > 0 && (
          <span className="row desk-only">
            <span className="muted clip">
              {viewed > 0 && `${viewed} of `}
              {counted(files.length, "file")}
              {viewed > 0 && " viewed"}
            </span>
            <LineCounts files={files} />
          </span>
        )}
        <span className="grow" />
        {isStale && shown ? (
          <Button variant="default" leftSection={<Sparkles />} onClick={readAgain}>
            Show newer
          </Button>
        ) : (
          <IconButton label="Read again" icon={RotateCw} onClick={readAgain} />
        )}
        <IconButton
          className="desk-only"
          label={split ? "One column" : "Side by side"}
          icon={split ? Rows2 : Columns2}
          onClick={() => setSplit(!split)}
        />
        {!fullWindow && (
          <IconButton
            label="Full window"
            icon={Maximize2}
            onClick={() => navigate(`/runs/${run.id}/review?${search}`)}
          />
        )}
        <Button variant={comments ? "filled" : "default"} onClick={() => setSending(true)}>
          {comments ? `Send ${counted(comments, "comment")}…` : "Review…"}
        </Button>
      </div>
      {shown && shown.mixed.length > 0 && (
        <p className="text toned diff-note" data-tone="warn">
          A step changed the same lines as someone else, so only the run's changes from then on are shown in:{" "}
          {shown.mixed.join(", ")}
        </p>
      )}
      {shown ? (
        <Loaded query={viewer}>
          {({ Files }) => (
            <Files
              key={shown.version}
              run={run.id}
              diff={shown}
              step={part.step ?? visit?.step.id}
              reviews={reviews.data ?? []}
              notebook={notebook}
              note={note}
              split={split && !onPhone}
              treeShown={treeShown}
              onPicked={() => onPhone && setTreeShown(false)}
            />
          )}
        </Loaded>
      ) : (
        <Loaded query={latest}>{() => null}</Loaded>
      )}
      {sending && (
        <SendDialog
          run={run}
          notebook={notebook}
          note={note}
          onClose={() => {
            setSending(false);
            reviews.refetch();
          }}
        />
      )}
    </div>
  );
}

export function Review(props: Props) {
  const [search] = useSearchParams();
  const [step, visit, since] = PARTS.map((name) => search.get(name) || undefined);
  return (
    <PartUnderReview
      key={[step, visit, since].join()}
      part={{ step, visit: Number(visit) || undefined, since }}
      {...props}
    />
  );
}
