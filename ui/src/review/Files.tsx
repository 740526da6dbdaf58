// One diff under review: its file tree, its viewed marks and the comments on its lines.
import { ActionIcon, Checkbox } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import type { CodeViewItem, DiffLineAnnotation, SelectedLineRange } from "@pierre/diffs";
import { ChevronDown, ChevronRight, MessageSquarePlus, Plus } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { unlessCovered } from "../parts/Dialog";
import { CommentBox } from "./Comments";
import { DiffView, type Viewer } from "./DiffView";
import { type Diff, type DiffFile, idOf, placeOf, stampOf, standsAt } from "./diffs";
import { FileTree } from "./FileTree";
import type { Comment, Note, Notebook } from "./notebook";
import { SentBox, SentReviews } from "./SentComments";
import { type SentComment, type SentReview, whereNow } from "./sent";

/** An unsent comment's id, or a sent comment. */
type Remark = number | SentComment;
type Item = CodeViewItem<Remark>;
type Props = {
  run: string;
  diff: Diff;
  /** The step or item whose own diff it is. */
  step?: string;
  reviews: SentReview[];
  notebook: Notebook;
  note: Note;
  split: boolean;
  treeShown: boolean;
  onPicked: () => void;
};

const NO_FILES: DiffFile[] = [];
const fileOf = (item: Item) => (item as Item & { type: "diff" }).fileDiff;

const annotationAt = ({ side, line }: { side: string; line: number }) => ({
  side: side === "old" ? ("deletions" as const) : ("additions" as const),
  lineNumber: line,
});

function itemOf(file: DiffFile, comments: Comment[], sent: SentComment[], collapsed: boolean): Item {
  // One that was written on other lines than stand there now is shown only among those to send.
  const unsent = comments.filter((comment) => standsAt(file, comment));
  const annotations = [
    ...sent.map((comment) => ({ ...annotationAt(whereNow(file, comment)), metadata: comment })),
    ...unsent.map((comment) => ({ ...annotationAt(comment), metadata: comment.id })),
  ];
  // The viewer redraws a file only when this number changes.
  const version = unsent.reduce((sum, { id }) => sum + 2 * id, 2 * sent.length + Number(collapsed));
  return { id: idOf(file), type: "diff", fileDiff: file, annotations, collapsed, version };
}

/** The first that has changed, past the context that a hunk begins with. */
function firstLineOf({ hunks: [hunk] }: DiffFile): SelectedLineRange | undefined {
  const change = hunk?.hunkContent.find((piece) => piece.type === "change");
  if (!(hunk && change)) return undefined;
  const [lead] = hunk.hunkContent;
  const line =
    (change.additions ? hunk.additionStart : hunk.deletionStart) + (lead?.type === "context" ? lead.lines : 0);
  return { start: line, end: line, side: change.additions ? "additions" : "deletions" };
}

export function Files({ run, diff, step, reviews, notebook, note, split, treeShown, onPicked }: Props) {
  const files = diff.files ?? NO_FILES;
  const { viewed, comments } = notebook;
  const viewer = useRef<Viewer<Remark>>(null);
  const [current, setCurrent] = useState<DiffFile | undefined>(files[0]);
  const [flipped, setFlipped] = useState(new Set<DiffFile>());
  const [newest, setNewest] = useState<number>();
  const sent = reviews.flatMap((review) => review.comments);
  const byName = useMemo(
    () =>
      new Map([
        ...files.map((file) => [file.prevName, file] as const),
        ...files.map((file) => [file.name, file] as const),
      ]),
    [files],
  );
  const fileWith = ({ path }: SentComment) => byName.get(path);
  const isViewed = (file: DiffFile) => viewed[idOf(file)] === stampOf(file);

  const marks = JSON.stringify([viewed, comments.map(({ id }) => id), reviews.length]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: typing in a comment must not lay out every file again
  const items = useMemo(() => {
    const byPath = Map.groupBy(comments, ({ path }) => path);
    const sentOn = Map.groupBy(sent, fileWith);
    return files.map((file) =>
      itemOf(file, byPath.get(file.name) ?? [], sentOn.get(file) ?? [], isViewed(file) !== flipped.has(file)),
    );
  }, [files, flipped, marks]);

  function show(file?: DiffFile) {
    if (!file) return;
    setCurrent(file);
    viewer.current?.scrollTo({ type: "item", id: idOf(file), align: "start", behavior: "instant" });
  }
  const move = (by: number) => show(current && files[files.indexOf(current) + by]);
  function mark(file: DiffFile, done: boolean) {
    note((last) => ({ viewed: { ...last.viewed, [idOf(file)]: done ? stampOf(file) : "" } }));
    setFlipped(flipped.difference(new Set([file])));
  }
  const unfold = (file: DiffFile) =>
    setFlipped((last) => (isViewed(file) ? last.union(new Set([file])) : last.difference(new Set([file]))));
  function comment(file: DiffFile, range?: SelectedLineRange | null) {
    if (!range) return;
    const id = Date.now();
    const fresh = { id, text: "", step, ...placeOf(file, range) };
    note((last) => ({ comments: [...last.comments.filter(({ text }) => text.trim()), fresh] }));
    unfold(file);
    setNewest(id);
  }
  function showSent(file: DiffFile, sentComment: SentComment) {
    flushSync(() => unfold(file));
    const { side, lineNumber } = annotationAt(whereNow(file, sentComment));
    if (lineNumber)
      viewer.current?.scrollTo({
        type: "line",
        id: idOf(file),
        side,
        lineNumber,
        align: "center",
        behavior: "instant",
      });
    else show(file);
  }
  const latestComment = useRef(comment);
  latestComment.current = comment;
  const options = useMemo(() => {
    const onLines = (range: SelectedLineRange | null, { item }: { item: Item }) =>
      latestComment.current(fileOf(item), range);
    const diffStyle = split ? ("split" as const) : ("unified" as const);
    return {
      diffStyle,
      enableLineSelection: true,
      enableGutterUtility: true,
      onLineSelectionEnd: onLines,
    };
  }, [split]);

  function markAndGoOn() {
    if (!current) return;
    mark(current, !isViewed(current));
    if (!isViewed(current)) move(1);
  }
  useHotkeys([
    ["j", unlessCovered(() => move(1))],
    ["k", unlessCovered(() => move(-1))],
    ["v", unlessCovered(markAndGoOn)],
    ["c", unlessCovered(() => current && comment(current, firstLineOf(current)))],
  ]);

  /** The last files cannot be scrolled to the top, so one that was chosen stays current while it is in sight. */
  function follow(top: number) {
    const instance = viewer.current?.getInstance();
    const scroller = instance?.getContainerElement();
    if (!(instance && scroller)) return;
    const topOf = (file: DiffFile) => instance.getTopForItem(idOf(file)) ?? 0;
    const atEnd = top + scroller.clientHeight >= scroller.scrollHeight - 1;
    const drawn = instance.getRenderedItems().map(({ item }) => fileOf(item));
    const first = drawn.findLast((file) => topOf(file) <= top + 1);
    setCurrent((last) => (!first || (atEnd && last && topOf(last) >= top) ? last : first));
  }

  return (
    <>
      <SentReviews reviews={reviews} fileOf={fileWith} onPick={showSent} />
      <div className="review-body" data-tree={treeShown || undefined}>
        {treeShown && files.length > 0 && (
          <FileTree
            files={files}
            current={current && idOf(current)}
            isViewed={isViewed}
            commented={new Set([...comments, ...sent].map(({ path }) => path))}
            onPick={(file) => {
              show(file);
              onPicked();
            }}
          />
        )}
        <DiffView
          ref={viewer}
          run={run}
          diff={diff}
          items={items}
          options={options}
          onScroll={follow}
          renderGutterUtility={(hovered, item) => (
            <ActionIcon
              className="line-hint"
              variant="filled"
              color="indigo"
              aria-label="Comment on this line"
              onClick={() => {
                const { lineNumber, side } = hovered() as DiffLineAnnotation;
                comment(fileOf(item), { start: lineNumber, end: lineNumber, side });
              }}
            >
              <Plus />
            </ActionIcon>
          )}
          renderHeaderPrefix={(item) => (
            <ActionIcon
              size="sm"
              aria-label={`${item.collapsed ? "Unfold" : "Fold"} ${fileOf(item).name}`}
              onClick={() => setFlipped(flipped.symmetricDifference(new Set([fileOf(item)])))}
            >
              {item.collapsed ? <ChevronRight /> : <ChevronDown />}
            </ActionIcon>
          )}
          renderHeaderMetadata={(item) => {
            const file = fileOf(item);
            const first = firstLineOf(file);
            return (
              <div className="row file-tools">
                {first ? (
                  <ActionIcon size="sm" aria-label={`Comment on ${file.name}`} onClick={() => comment(file, first)}>
                    <MessageSquarePlus />
                  </ActionIcon>
                ) : (
                  <span className="muted">{withoutLines(file)}</span>
                )}
                <Checkbox
                  label="Viewed"
                  aria-label={`Viewed ${file.name}`}
                  checked={isViewed(file)}
                  onChange={({ target }) => mark(file, target.checked)}
                />
              </div>
            );
          }}
          renderAnnotation={(...[{ metadata, lineNumber }]) => {
            if (typeof metadata === "object") return <SentBox comment={metadata} quotes={!lineNumber} />;
            const found = comments.find(({ id }) => id === metadata);
            const leave = () => {
              setNewest(undefined);
              viewer.current?.clearSelectedLines();
            };
            return found && <CommentBox comment={found} note={note} focused={found.id === newest} onBlur={leave} />;
          }}
        />
      </div>
    </>
  );
}

function withoutLines({ type, prevMode }: DiffFile) {
  if (type === "rename-pure") return "Only renamed";
  return prevMode ? "Permissions changed" : "Binary or empty";
}
